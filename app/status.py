"""What a project holds."""

from typing import Any

from sqlalchemy import Connection

from app.project import Project
from db import captions, clips, dialogs, pairs, versions, videos
from db.database import Record
from db.schema import CURATED

_SOURCES_LOOKED_FOR = 2000  # by the short status, which must be quick
_VIDEO_FIELDS = ("name", "state", "duration", "width", "height", "error", "damaged", "held_out")


def totals(connection: Connection) -> dict[str, Any]:
    by_status = pairs.counts(connection)
    return {
        "clips": clips.counts(connection),
        "pairs": by_status | {"curated": sum(by_status[name] for name in CURATED)},
        "dialogs": dialogs.counts(connection),
        "captions": captions.count(connection),
    }


def counts(project: Project) -> dict[str, Any]:
    line = project.line
    with project.db.read() as connection:
        live = versions.live(connection, line).number
        return totals(connection) | {"backbone": line.backbone, "live_version": live}


def status(project: Project) -> dict[str, Any]:
    with project.db.read() as connection:
        rows = videos.all_finished(connection)
    listed = [
        {name: getattr(row, name) for name in _VIDEO_FIELDS} | {"error": problem_of(project, row)}
        for row in rows
    ]
    return {"project": str(project.folder), **counts(project), "videos": listed}


def problem_of(project: Project, video: Record) -> str | None:
    if video.state != "ready" or video.copied:
        return video.error
    if not (source := project.folder / video.source).exists():
        return f"{video.source} is missing. Add it again from where it is."
    if source.stat().st_size != video.size:
        return f"{video.source} has changed. Add the earlier file again from where it is."
    return video.error


def trouble(project: Project, video: Record) -> str:
    return f"{video.name}: {problem_of(project, video) or 'Damaged; the part that plays is used.'}"


def describe(project: Project) -> str:
    def listed(numbers: dict[str, int]) -> str:
        return ", ".join(f"{n:,} {name}" for name, n in numbers.items() if n) or "none"

    facts = counts(project)
    with project.db.read() as connection:
        newest = videos.all_finished(connection, newest=_SOURCES_LOOKED_FOR)
        missing = (video for video in newest if problem_of(project, video))
        troubled = {video.id: video for video in (*videos.troubled(connection), *missing)}
        return "\n".join(
            [
                f"Project: {project.folder}",
                f"Videos: {listed(videos.count_by_state(connection))}",
                *(
                    f"{name.title()}: {listed(facts[name])}"
                    for name in ("clips", "pairs", "dialogs")
                ),
                f"Live version: {facts['live_version']}, {facts['backbone']}",
                *(trouble(project, video) for video in troubled.values()),
            ]
        )
