"""Preparing videos in a process of their own, so that a decoder's hang or crash costs one file."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from gpn.errors import VideoError
from gpn.files import remove_leftovers
from gpn.video.orders import Order, PreparedVideo

STALL_SECONDS = 60.0  # with no frame decoded


class Preparer:
    """The process starts with the first video, and again after one that ended it."""

    def __init__(self) -> None:
        self._process: Any = None

    def prepare(self, order: Order, on_progress: Callable[[float], None]) -> PreparedVideo:
        if self._process is None:
            self._start()
        try:
            with suppress(ConnectionError):  # it has died, as the reply will show
                self._pipe.send(order)
            while isinstance(reply := self._next_reply(), float):
                on_progress(reply)
        except BaseException:
            self.close()
            remove_leftovers(order.copy.parent)
            raise
        if isinstance(reply, Exception):
            raise reply
        return reply

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self._pipe.recv()  # its libraries are loaded, which is no part of any file's time

    def _next_reply(self) -> Any:
        if not self._pipe.poll(STALL_SECONDS):
            raise VideoError("The decoder hangs on this file.")
        try:
            return self._pipe.recv()
        except (EOFError, ConnectionError) as error:
            raise VideoError("The decoder crashes on this file.") from error


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends us
    threading.Thread(target=end_with_parent, daemon=True).start()
    from gpn.video.prepare import prepare

    pipe.send(None)
    while True:
        order = pipe.recv()
        try:
            pipe.send(prepare(order, lambda done: pipe.send(float(done))))
        except (VideoError, OSError) as error:
            pipe.send(error)


def end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
