"""Whether agreement means what it says: of pairs scored 0.8, are eight in ten accepted?"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

_BANDS = 5


@dataclass(frozen=True)
class Band:
    pairs: int
    agreement: float
    accepted: float


def reliability(judged: Iterable[tuple[float, bool]]) -> list[Band]:
    """Group (agreement, accepted) into equal bands of agreement, leaving out the empty ones."""
    bands = defaultdict(list)
    for agreement, accepted in judged:
        bands[min(_BANDS - 1, int(agreement * _BANDS))].append((agreement, accepted))
    return [
        Band(len(band), *map(fmean, zip(*band, strict=True))) for _, band in sorted(bands.items())
    ]


def calibration_error(bands: Sequence[Band]) -> float:
    """Return the expected calibration error: the mean gap, over pairs."""
    gaps = [abs(band.agreement - band.accepted) for band in bands]
    return fmean(gaps, [band.pairs for band in bands])
