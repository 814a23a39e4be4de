"""Writing files so that a kill never leaves half of one."""

import os
import shutil
import socket
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MACHINE = zlib.crc32(socket.gethostname().encode())


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a new folder, and move it to `target` on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{_MACHINE}-{os.getpid()}-{uuid.uuid4().hex}.part")
    try:
        yield scratch
        if scratch.is_file():  # or a power cut could leave the new name with no content
            with scratch.open("ab") as file:
                os.fsync(file.fileno())
        scratch.replace(target)
    finally:
        _remove(scratch)


def remove_leftovers(folder: Path) -> None:
    """Remove the scratch files of this machine's processes that were killed."""
    import psutil

    for scratch in list(folder.rglob(f".{_MACHINE}-*.part")):
        if not psutil.pid_exists(int(scratch.name.split("-")[1])):
            _remove(scratch)


def _remove(scratch: Path) -> None:
    if scratch.is_dir():
        shutil.rmtree(scratch)
    scratch.unlink(missing_ok=True)
