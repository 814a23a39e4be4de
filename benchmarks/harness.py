"""A real server and a real browser, for benchmarks and tests."""

import os
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

CLIPQUIZ = str(Path(sysconfig.get_path("scripts"), "clipquiz"))
SCREEN: Any = {"width": 1366, "height": 768}


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    link: str

    @property
    def address(self) -> str:
        return self.link.partition("/sign-in")[0]


@contextmanager
def serving(
    project: Path, *arguments: Path | str, program: str = CLIPQUIZ, **how: Any
) -> Iterator[Server]:
    command = [program, "serve", *map(str, arguments), "--project", str(project), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **how) as process:
        try:
            assert process.stdout
            line = process.stdout.readline()
            if not line:
                raise RuntimeError("The server did not start.")
            yield Server(process, line.split()[-1])
        finally:
            process.terminate()


def find_chromium() -> str | None:
    names = [os.environ.get("CLIPQUIZ_BROWSER"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    """A browser that can reach nothing but this machine."""
    arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=find_chromium(), args=arguments) as browser,
    ):
        yield browser


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began
