"""Fitting work to the memory that there is."""

import ctypes
import platform
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import torch

from gpn.errors import ModelError
from gpn.records import Clip

Result = TypeVar("Result")


def by_clip(
    work: Callable[[Mapping[Clip, Any]], dict[Clip, Result]], given: Mapping[Clip, Any]
) -> dict[Clip, Result]:
    """Do the work on all the clips at once or, where memory runs out, on each half in turn."""
    with suppress(torch.OutOfMemoryError):
        return work(given)
    make_room(len(given))
    items, half = list(given.items()), len(given) // 2
    return by_clip(work, dict(items[:half])) | by_clip(work, dict(items[half:]))


def make_room(batch_size: int) -> None:
    """Call before trying again with half of a batch that did not fit."""
    torch.cuda.empty_cache()
    if batch_size < 2:
        raise ModelError(
            "The GPU is out of memory even for one clip. Close other programs that use it, "
            "choose a smaller model, or set use_gpu to false."
        )


def give_back_freed_memory() -> None:
    """Converting weights frees about a gigabyte, which this C library would keep."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
