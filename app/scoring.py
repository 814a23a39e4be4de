"""Giving an agreement to pairs that were written elsewhere."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from app.errors import AppError
from app.model_service import ModelService
from app.records import home_clip, pair_of, read_records, span_of, window
from db import clips
from db.database import Record
from gpn.records import Pair, Proposal, Span


def score_pairs(
    service: ModelService, version: Record, clip: Record, pairs: Sequence[Pair]
) -> list[Proposal]:
    by_window: dict[Span, list[Pair]] = defaultdict(list)
    for pair in dict.fromkeys(pairs):
        by_window[window(clip, pair.span)].append(pair)
    proposer = service.proposer(version)
    scored = {
        proposal.pair: proposal
        for span, group in by_window.items()
        for proposal in proposer.score(service.clip(clip, span), group)
    }
    return [scored[pair] for pair in pairs]


def score_file(service: ModelService, path: Path) -> list[dict[str, Any]]:
    """Return the file's records, in order, each with its agreement."""
    records = []
    by_clip: dict[Record, list[tuple[Pair, dict[str, Any]]]] = defaultdict(list)
    with service.project.db.read() as connection:
        clips_of = cache(partial(clips.of_video, connection))
        for place, record, written in read_records(path):
            if not clips_of(record.video):
                raise AppError(f"{place}: the project has no video {record.video}. Add it first.")
            clip = home_clip(clips_of(record.video), span_of(record))
            by_clip[clip].append((pair_of(record), written))
            records.append(written)

    version = service.live_version()
    for done, (clip, group) in enumerate(by_clip.items(), 1):
        scored = score_pairs(service, version, clip, [pair for pair, _ in group])
        for (_, written), proposal in zip(group, scored, strict=True):
            written["agreement"] = round(proposal.agreement, 4)
        service.report("Scoring clips", done, len(by_clip))
    return records
