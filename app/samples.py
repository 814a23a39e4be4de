"""Drawn clips, for trying ClipQuiz with no videos at hand."""

from app.jobs import Job, open_job
from app.library import add_videos
from app.project import Project

_FOLDER = "samples"
_COUNT = 12


def request_samples(project: Project) -> int:
    return open_job(project, "add", {"paths": [_FOLDER], "samples": True})


def add_with_samples(job: Job) -> str:
    """Run an `add` job, drawing its clips first if it is the one for samples."""
    if job.arguments.get("samples"):
        from gpn.video.drawing import Scene

        for seed in range(_COUNT):
            job.report("Drawing sample clips", seed, _COUNT)
            path = job.project.folder / _FOLDER / f"sample-{seed + 1:02}.mp4"
            if not path.exists():
                Scene.random(seed).write(path)
    return add_videos(job)
