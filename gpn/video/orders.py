"""What is asked of a decoder's process, and what comes back."""

from dataclasses import dataclass
from pathlib import Path

from gpn.records import Span


@dataclass(frozen=True)
class PreparedVideo:
    width: int
    height: int
    duration: float
    frame_seconds: float
    copied: bool
    damaged: bool
    partial: bool  # only the first clip is there, and `duration` may be too short
    clips: dict[Span, bytes]  # each with its filmstrip


@dataclass(frozen=True)
class Order:
    source: Path
    copy: Path  # written only if a browser needs one
    opening_copy: Path
    cut_long: bool
    done_until: float = 0.0  # the end of the first clip, if an earlier order gave that
