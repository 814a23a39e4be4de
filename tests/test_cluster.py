"""Adding and proposing on a real Ray cluster on loopback, whose workers get killed."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from app.project import Project
from app.status import counts
from benchmarks.harness import CLIPQUIZ
from tests.conftest import CLIP_COUNT, exported, use_tiny_models
from tests.reviewing import eventually

# Without the second, Ray finds its own address by routing towards a public one.
ON_LOOPBACK = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@pytest.fixture
def head():
    command = [sys.executable, Path(__file__).with_name("ray_head.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | ON_LOOPBACK, **pipes) as process:
        yield process


def kill_a_busy_worker(head):
    for process in psutil.Process(head.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "".join(process.cmdline()).startswith("ray::_run"):
                process.kill()
                return True
    return False


def test_a_cluster_gives_the_same_pairs_as_one_machine_though_workers_die(
    head, project, tmp_path, tiny_models, drawn_videos
):
    address = head.stdout.readline().strip()
    assert address.startswith("127.0.0.1:")
    use_tiny_models(tmp_path / "p", tiny_models, ray_address=address)
    spread = Project(tmp_path / "p")
    for command, progress in ((["add", drawn_videos], "total"), (["propose"], "open")):
        arguments = [CLIPQUIZ, *command, "--project", spread.folder]
        with subprocess.Popen(arguments, env=os.environ | ON_LOOPBACK) as driver:
            eventually(
                lambda name=progress: counts(spread)["clips"][name] and kill_a_busy_worker(head)
            )
        assert driver.returncode == 0 and counts(spread)["clips"][progress] == CLIP_COUNT

    found, expected = (
        [(r["video"], r["question"], r["answer"]) for r in exported(each, "all")]
        for each in (spread, project)
    )
    # Which pairs are chosen depends a little on the order of the clips.
    assert len(found) == len(set(found)) and len(set(found) & set(expected)) > 0.8 * len(expected)
    assert not list(spread.folder.rglob("*.part"))
