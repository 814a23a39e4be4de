"""Giving an agreement to pairs that were written elsewhere."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from app.linking import Homes
from app.model_service import ModelService
from app.project import Project
from app.ranking import refresh_ranking
from app.records import pair_of, read_records, span_of, window
from db.database import Record
from gpn.records import Clip, Pair, Proposal

Written = dict[str, Any]  # a record as its file has it


def score_pairs(
    service: ModelService, version: Record, clip: Record, pairs: Sequence[Pair]
) -> list[Proposal]:
    by_window: dict[Clip, list[Pair]] = defaultdict(list)
    for pair in dict.fromkeys(pairs):
        by_window[service.clip(clip, window(clip, pair.span))].append(pair)
    groups = service.proposer(version).score(by_window).values()
    scored = {proposal.pair: proposal for group in groups for proposal in group}
    return [scored[pair] for pair in pairs]


def records_by_clip(
    project: Project, path: Path
) -> tuple[list[Written], dict[Record, list[tuple[Pair, Written]]]]:
    """Return a file's records in order, and again under the clips that they belong to."""
    records = []
    by_clip = defaultdict(list)
    with project.db.read() as connection:
        homes = Homes(connection)
        for place, record, written in read_records(path):
            clip = homes.clip(homes.names.require(record.video, place), span_of(record), place)
            by_clip[clip].append((pair_of(record), written))
            records.append(written)
    return records, by_clip


def score_file(service: ModelService, path: Path) -> list[Written]:
    """Return the file's records, in order, each with its agreement."""
    records, by_clip = records_by_clip(service.project, path)
    for clip in by_clip:
        service.project.playable(clip)  # a missing video is better reported now than in an hour
    refresh_ranking(service.project)
    version = service.live_version()
    for done, (clip, group) in enumerate(by_clip.items(), 1):
        # One at a time: in a batch, a record's neighbours would change its rounding.
        for pair, written in group:
            (proposal,) = score_pairs(service, version, clip, [pair])
            written["agreement"] = round(proposal.agreement, 4)
        service.report("Scoring clips", done, len(by_clip))
    return records
