"""Many workers at once, through the real server, each sending what the review screen sends."""

import asyncio
import json
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from sqlalchemy import insert, select

from app.project import Project
from benchmarks.harness import serving
from benchmarks.study import open_study
from db.schema import clips as clip_table
from db.schema import pairs, verdicts, videos

_PAIRS_A_SECOND = 2500  # more than any run gets through


@dataclass
class _Tally:
    milliseconds: list[float] = field(default_factory=list)
    acknowledged: set[str] = field(default_factory=set)
    errors: Counter[str] = field(default_factory=Counter)


def run(clients: int, seconds: float, k: int, pairs_per_clip: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        count = round(seconds * _PAIRS_A_SECOND / max(pairs_per_clip, 3) / k) + 3 * clients
        secret = made_up_study(project, count, k, pairs_per_clip)
        with serving(project.folder, "--port", "0", "--no-workers") as server:
            tally, elapsed = asyncio.run(load([server.address], secret, clients, seconds))
            server.process.kill()  # what was acknowledged must not need a clean exit
        with project.db.read() as connection:
            stored = set(connection.scalars(select(verdicts.c.key)))
            over = connection.scalars(select(pairs.c.id).where(pairs.c.votes > k)).all()
        project.db.close()
    return {
        "clients": clients,
        "verdicts": len(tally.acknowledged),
        "verdicts_per_s": round(len(tally.acknowledged) / elapsed, 1),
        "p50_ms": round(float(np.percentile(tally.milliseconds, 50)), 1),
        "p95_ms": round(float(np.percentile(tally.milliseconds, 95)), 1),
        "errors": tally.errors.total(),
        "error_kinds": tally.errors,
        "lost": len(tally.acknowledged - stored),
        "over_assigned": len(over),
    }


def made_up_study(project: Project, clips: int, k: int, pairs_per_clip: int) -> str:
    """Return the secret of its link. Its clips have no video file."""
    with project.db.write() as connection:
        video = {"name": "a.mp4", "source": "a.mp4", "state": "ready", "fingerprint": "0" * 64}
        connection.execute(insert(videos).values(**video, duration=10, held_out=False))
        connection.execute(insert(clip_table), [{"video_id": 1, "start": 0, "end": 10}] * clips)
        return open_study(connection, project.line, pairs_per_clip, verdicts_per_pair=k)


class _Browser:
    """A bare HTTP client. A full one would take the cores from the server that it is timing."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer, self._cookie = reader, writer, ""

    async def post(self, path: str, body: str, kind: str = "json") -> bytes:
        self._writer.write(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nCookie: {self._cookie}\r\n"
            f"Content-Type: application/{kind}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        status, *lines = (await self._reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = dict(line.split(": ", 1) for line in lines)
        self._cookie = headers.get("set-cookie", self._cookie).partition(";")[0]
        reply = await self._reader.readexactly(int(headers["content-length"]))
        if int(status.split()[1]) >= 400:
            raise RuntimeError(status)
        return reply


async def load(
    addresses: Sequence[str], secret: str, clients: int, seconds: float
) -> tuple[_Tally, float]:
    browsers, tally = [], _Tally()
    for number in range(clients):
        browser = _Browser(
            *await asyncio.open_connection(
                "127.0.0.1", urlsplit(addresses[number % len(addresses)]).port
            )
        )
        await browser.post(f"/join/{secret}", f"name=w{number}", "x-www-form-urlencoded")
        browsers.append(browser)
    began = time.perf_counter()
    work = (_work(browser, tally, began + seconds) for browser in browsers)
    for error in await asyncio.gather(*work, return_exceptions=True):
        if error:
            tally.errors[repr(error)] += 1
    return tally, time.perf_counter() - began


async def _work(browser: _Browser, tally: _Tally, until: float) -> None:
    """One request for each verdict. The first of a clip is timed with the lease before it."""
    previous: list[int] = []
    while (began := time.perf_counter()) < until:
        asked = {"seat": "seat", "want": 1, "holding": previous}
        (clip,) = json.loads(await browser.post("/api/leases", json.dumps(asked)))["clips"]
        for pair in clip["pairs"]:
            sent = {"id": uuid.uuid4().hex, "clip": clip["id"], "pair": pair["id"]}
            events = [sent | {"action": "accept", "seconds": 2, "watched": 6}]
            if json.loads(await browser.post("/api/events", json.dumps(events)))["refused"]:
                raise RuntimeError("refused")
            tally.acknowledged.add(sent["id"])
            tally.milliseconds.append(1000 * ((now := time.perf_counter()) - began))
            began = now
        previous = [clip["id"]]
