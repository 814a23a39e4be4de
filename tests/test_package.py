import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx

from app.manual import manual
from app.project import Project
from app.status import counts
from benchmarks.harness import serving
from tests.conftest import use_tiny_models
from tests.reviewing import eventually

ROOT = Path(__file__).parents[1]


def test_installed_elsewhere_it_serves_from_a_folder_with_its_own_app_and_db(
    tmp_path, tiny_models, drawn_videos
):
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "clipquiz-project")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    venv.create(tmp_path / "env")
    paths = sysconfig.get_paths("venv", {"base": tmp_path / "env", "platbase": tmp_path / "env"})
    python = shutil.which("python", path=paths["scripts"])
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--quiet"]
    subprocess.run([*pip, source], check=True)
    shutil.rmtree(source)
    # Lends the dependencies. This checkout's own editable install is not picked up this way.
    Path(paths["purelib"], "lent.pth").write_text(sysconfig.get_path("purelib"))

    work = tmp_path / "work"
    (work / "db").mkdir(parents=True)
    for decoy in ("app.py", "gpn.py", "db/__init__.py"):
        (work / decoy).write_text("raise SystemExit('the wrong module was imported')")
    use_tiny_models(work / "p", tiny_models)
    program = shutil.which("clipquiz", path=paths["scripts"])
    with serving(Path("p"), drawn_videos / "00.mp4", program=program, cwd=work) as server:
        with httpx.Client(
            base_url=server.address, follow_redirects=True, trust_env=False
        ) as client:
            assert "ClipQuiz" in client.get(server.link).text
            assert "Outbox" in client.get("/ui/review.js").text
        project = Project(work / "p")
        assert eventually(lambda: counts(project)["pairs"]["pending"])


def test_networks_and_training_import_with_no_pages_database_or_decoder():
    hide = "import sys; sys.modules.update(dict.fromkeys(['gradio', 'sqlalchemy', 'av', 'cv2']))"
    use = "import gpn.models, gpn.proposer, gpn.training.loop, gpn.training.measurement"
    done = subprocess.run([sys.executable, "-c", f"{hide}; {use}"], cwd=ROOT)
    assert done.returncode == 0


def test_the_manual_says_what_the_help_says():
    assert (ROOT / "docs" / "commands.md").read_text(encoding="utf-8") == manual()
