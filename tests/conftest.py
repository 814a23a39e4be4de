import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from app.cli import cli
from app.project import Project
from benchmarks import harness
from gpn.video.drawing import Scene

os.environ.update(
    GRADIO_ANALYTICS_ENABLED="False", HF_DATASETS_OFFLINE="1", HF_UPDATE_DOWNLOAD_COUNTS="0"
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

CLIP_COUNT = 12


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("CLIPQUIZ_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("needs the evaluation data, in the folder that CLIPQUIZ_DATA names")
    return folder


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    from tests.tiny_models import make_tiny_models

    return make_tiny_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def drawn_videos(tmp_path_factory):
    """00.mp4 shows Scene.random(0), and so on."""
    folder = tmp_path_factory.mktemp("videos")
    for seed in range(CLIP_COUNT):
        Scene.random(seed).write(folder / f"{seed:02}.mp4", seconds=4, frames_per_second=5)
    return folder


def clipquiz(folder, *arguments, fails=False):
    """Run a command, and return its result."""
    result = CliRunner().invoke(
        cli, [*map(str, arguments), "--project", str(folder)], catch_exceptions=False
    )
    assert (result.exit_code != 0) == fails, result.output
    return result


def exported(project, status="curated"):
    path = project.folder.parent / "exported.json"
    clipquiz(project.folder, "export", path, "--status", status)
    return json.loads(path.read_bytes())


def write_settings(folder, **values):
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"{name} = {json.dumps(value)}" for name, value in values.items()]
    (folder / "settings.toml").write_text("\n".join(lines), encoding="utf-8")


def use_tiny_models(folder, models, **values):
    names = {
        name: getattr(models, name)
        for name in ("model", "ranking_model", "checking_model", "hearing_model")
    }
    write_settings(folder, **names, **values)


@pytest.fixture
def empty_project(tmp_path):
    project = Project(tmp_path / "project")
    yield project
    project.db.close()


@pytest.fixture(scope="session")
def proposed_template(tmp_path_factory, tiny_models, drawn_videos):
    folder = tmp_path_factory.mktemp("template")
    use_tiny_models(folder, tiny_models, learning_rate=0.01, epochs=10)
    clipquiz(folder, "add", drawn_videos)
    clipquiz(folder, "propose")
    return folder


@pytest.fixture
def project(tmp_path, proposed_template):
    """A copy of a project with proposals for every drawn video, which shows that one can move."""
    project = Project(shutil.copytree(proposed_template, tmp_path / "project"))
    yield project
    project.db.close()


@pytest.fixture(scope="session")
def dialog_template(tmp_path_factory, tiny_models, drawn_videos):
    folder = tmp_path_factory.mktemp("dialogs")
    use_tiny_models(folder, tiny_models)
    clipquiz(folder, "add", *sorted(drawn_videos.iterdir())[:3])
    clipquiz(folder, "propose", "--dialog")
    return folder


@pytest.fixture
def dialog_project(tmp_path, dialog_template):
    project = Project(shutil.copytree(dialog_template, tmp_path / "project"))
    yield project
    project.db.close()


@pytest.fixture
def client(project):
    from tests.reviewing import signed_in_client

    return signed_in_client(project)


@pytest.fixture(scope="module")
def browser():
    if not harness.find_chromium():
        assert not os.environ.get("CI"), "CI must run the browser tests"
        pytest.skip("needs Chromium or Chrome on the PATH, or named by CLIPQUIZ_BROWSER")
    with harness.chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test on any script error, and on any request that would leave the machine."""
    problems = []
    with browser.new_context(viewport=harness.SCREEN) as context:
        context.on("weberror", lambda event: problems.append(event.error))
        context.on(
            "console",
            lambda said: "Content Security Policy" in said.text and problems.append(said.text),
        )
        yield context.new_page()
    assert not problems
