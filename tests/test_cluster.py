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

    def run(*command, kill_once):
        arguments = [CLIPQUIZ, *command, "--project", spread.folder]
        with subprocess.Popen(arguments, env=os.environ | ON_LOOPBACK) as driver:
            eventually(lambda: kill_once() and kill_a_busy_worker(head), pause=0.02)
        assert driver.returncode == 0

    run("add", drawn_videos, kill_once=lambda: True)
    run("propose", kill_once=lambda: counts(spread)["clips"]["open"])
    assert counts(spread)["clips"]["total"] == counts(spread)["clips"]["open"] == CLIP_COUNT

    found, expected = (
        {(r["video"], r["question"], r["answer"]): r["agreement"] for r in exported(each, "all")}
        for each in (spread, project)
    )
    assert len(found) == counts(spread)["pairs"]["pending"]
    # Which pairs are chosen depends on the order of the clips. Their scores do not.
    shared = found.keys() & expected.keys()
    assert len(shared) > len(expected) / 2
    assert all(found[pair] == pytest.approx(expected[pair], abs=0.02) for pair in shared)
    assert not list(spread.folder.rglob("*.part"))
