"""The server is killed again and again while reviewers save. Each resends what got no reply."""

import multiprocessing
import random
import socket
import tempfile
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import select

from app.project import Project
from app.serving import serve
from benchmarks.review_load import made_up_study
from db.schema import verdicts, votes


def run(kills: int, clients: int) -> dict[str, Any]:
    # Each server is forked with its libraries loaded, or most of the time would go on imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["uvicorn", "app.web.server", __name__])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(clients) as pool:
        secret = made_up_study(project := Project(Path(folder)), 200 + 40 * kills, 1, 8)
        crowd = _Crowd(f"http://127.0.0.1:{port}", secret)
        reviewers = [pool.submit(crowd.review, number) for number in range(clients)]
        chance = random.Random(0)
        try:
            for _ in range(kills):
                (server := context.Process(target=_serve, args=(project.folder, port))).start()
                enough = len(crowd.acknowledged) + chance.randint(1, 2 * clients)
                while len(crowd.acknowledged) < enough or crowd.joined < clients:
                    if not server.is_alive() or any(each.done() for each in reviewers):
                        server.kill()
                        raise RuntimeError("The server or a reviewer has stopped.")
                    time.sleep(0.002)
                server.kill()
                server.join()
        finally:
            crowd.stopping.set()
            for each in reviewers:
                each.result()
        with project.db.read() as connection:
            stored = connection.execute(select(*verdicts.c["key", "pair_id", "reviewer_id"])).all()
            counted = len(connection.execute(select(votes)).all())
        project.db.close()
    return {
        "kills": kills,
        "acknowledged": len(crowd.acknowledged),
        "lost": len(set(crowd.acknowledged) - {row.key for row in stored}),
        "stored_twice": sum(n > 1 for n in Counter(row[1:] for row in stored).values()),
        "not_counted": len(stored) - counted,
    }


def _serve(folder: Path, port: int) -> None:
    where: dict[str, Any] = {"host": "127.0.0.1", "port": port, "public_url": ""}
    serve(Project(folder), (), **where, open_browser=False, no_workers=True)


class _Crowd:
    def __init__(self, address: str, secret: str) -> None:
        self._address, self._secret = address, secret
        self.acknowledged: list[str] = []
        self.joined = 0
        self.stopping = threading.Event()

    def review(self, number: int) -> None:
        with httpx.Client(
            base_url=self._address, trust_env=False, verify=False, timeout=60
        ) as client:
            self._post(client, f"/join/{self._secret}", data={"name": f"w{number}"})
            self.joined += 1
            while leased := self._post(client, "/api/leases", json={"seat": "seat", "want": 1}):
                (clip,) = leased.json()["clips"]
                for pair in clip["pairs"]:
                    key = uuid.uuid4().hex
                    event = {"id": key, "clip": clip["id"], "pair": pair["id"], "action": "accept"}
                    if (
                        reply := self._post(client, "/api/events", json=[event])
                    ) and not reply.json()["refused"]:
                        self.acknowledged.append(key)

    def _post(self, client: httpx.Client, path: str, **body: Any) -> httpx.Response | None:
        while not self.stopping.is_set():
            with suppress(httpx.TransportError):
                return client.post(path, **body)
            time.sleep(0.2)
        return None
