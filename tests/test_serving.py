"""The real server, in its own process."""

import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from app.project import Project
from app.status import counts
from benchmarks.harness import serving
from tests.conftest import clipquiz, exported, use_tiny_models
from tests.reviewing import event, eventually, next_clip, send


def connect(server):
    client = httpx.Client(base_url=server.address, trust_env=False)
    client.get(server.link)
    return client


def workers(server):
    children = psutil.Process(server.process.pid).children
    return eventually(lambda: len(found := children()) >= 2 and found)


def gone(processes):
    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return eventually(lambda: not any(map(alive, processes)))


def test_an_acknowledged_verdict_survives_a_kill_and_no_worker_does(project):
    with serving(project.folder) as server:
        client, children = connect(server), workers(server)
        clip = next_clip(client)
        send(client, *(event(clip, "accept", pair) for pair in clip["pairs"]))
        server.process.kill()
    assert len(exported(project)) == len(clip["pairs"]) and gone(children)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc and sends Ctrl-C as a signal")
def test_it_listens_on_loopback_without_torch_and_stops_cleanly(project):
    with serving(project.folder) as server:
        assert connect(server).get("/owner/fine-tune").status_code == 200
        web, children = psutil.Process(server.process.pid), workers(server)
        assert {each.laddr.ip for each in web.net_connections()} == {"127.0.0.1"}
        assert "libtorch" not in Path(f"/proc/{web.pid}/maps").read_text()
        assert "already serving" in clipquiz(project.folder, "serve", fails=True).stderr
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0 and gone(children)


def test_killed_workers_are_replaced_and_finish_the_work(tmp_path, tiny_models, drawn_videos):
    use_tiny_models(tmp_path / "p", tiny_models)
    with serving(tmp_path / "p", drawn_videos) as server:
        client = connect(server)
        eventually(lambda: next_clip(client))
        for worker in workers(server):
            if "spawn_main" in " ".join(worker.cmdline()):
                worker.kill()
        project = Project(tmp_path / "p")
        eventually(lambda: counts(project)["clips"]["open"] == 12)
    pairs = [(r["video"], r["question"]) for r in exported(project, "all")]
    assert len(pairs) == len(set(pairs))


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "in use" in clipquiz(tmp_path, "serve", "--port", port, fails=True).stderr
