"""Proposing pairs for clips, and scoring the ones that were imported."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from app.model_service import ModelService
from app.records import pair_of, score_columns
from app.scoring import score_pairs
from db import clips, pairs
from db.database import Record
from gpn.choosing import Mix
from gpn.errors import VideoError
from gpn.options import BACKBONES
from gpn.records import Proposal
from gpn.screening import repeats

_RECENT_PAIRS = 1000  # that new proposals are balanced against
_RECENT_VERDICTS = 200


def propose_pairs(service: ModelService, version: Record, rows: Sequence[Record]) -> int:
    readable = {clip: row for row in rows if (clip := service.encoded(version.backbone, row))}
    if not readable:
        return 0
    settings, proposer = service.project.settings, service.proposer(version)
    with service.project.db.read() as connection:
        recent = map(pair_of, pairs.latest_proposed(connection, _RECENT_PAIRS))
        latest = pairs.judged_signals(connection, version.id, _RECENT_VERDICTS)
    judged = [pair for pair in latest if "in_dialog" not in pair.signals]
    accepted = sum(pair.status == "accepted" for pair in judged)
    # Where reviewers reword nearly everything, every pair is a long shot, and still of use.
    long_shot = min(BACKBONES[version.backbone].long_shot, (accepted + 5) / (len(judged) + 5) / 2)
    mix = Mix(settings.question_types, recent, long_shot)
    served = {clip: service.server_drafts(clip, row.name) for clip, row in readable.items()}
    drafts = {clip: served[clip] + own for clip, own in proposer.drafts(list(served)).items()}
    wanted = settings.pairs_per_clip
    proposed = proposer.rank(drafts, wanted, mix)
    with service.project.db.write() as connection:
        for clip, proposals in proposed.items():
            _store(connection, readable[clip], version, proposals, wanted)
    return len(proposed)


def _store(
    connection: Connection,
    clip: Record,
    version: Record,
    proposals: Sequence[Proposal],
    wanted: int,
) -> None:
    # Meanwhile a reviewer may have taken the clip, or another process may have done this.
    now = clips.get(connection, clip.id)
    if now is None or now.version_id != clip.version_id:
        return
    if clip.version_id is not None and not clips.is_in_queue(connection, clip.id):
        return
    kept = [
        p
        for p in pairs.of_clip(connection, clip.id)
        if not p.part and (p.source != "model" or p.votes or p.mark)
    ]
    said = [pair_of(pair) for pair in kept]
    judged = sum(pair.source == "model" for pair in kept)
    rows = [
        _content(proposal, clip, version) | score_columns(proposal, version)
        for proposal in proposals
        if not any(repeats(proposal.pair, other) for other in said)
    ]
    pairs.replace_proposals(connection, clip, version, rows[: max(0, wanted - judged)])


def score_imported(service: ModelService, version: Record, clip: Record) -> int:
    with service.project.db.read() as connection:
        unscored = [
            pair
            for pair in pairs.of_clip(connection, clip.id)
            if pair.status == "pending" and pair.version_id is None
        ]
    try:
        scored = score_pairs(service, version, clip, [pair_of(pair) for pair in unscored])
    except VideoError as error:
        service.set_aside(clip, error)
        return 0
    with service.project.db.write() as connection:
        values = {
            p.id: score_columns(each, version) for p, each in zip(unscored, scored, strict=True)
        }
        pairs.change(connection, values)
        clips.recount(connection, [clip.id])
    return 1


def _content(proposal: Proposal, clip: Record, version: Record) -> dict[str, Any]:
    pair = proposal.pair
    start, end = pair.span or (clip.start, clip.end)
    text = {"question": pair.question, "answer": pair.answer, "type": pair.type}
    origin = f"server:{pair.drafter}" if pair.drafter else f"gpn:v{version.number}"
    return text | {"start": start, "end": end, "origin": origin}
