"""Keeping the review queue supplied with ranked pairs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sqlalchemy import Connection

from app.jobs import Job
from app.model_service import ModelService
from app.ranking import refresh_ranking
from app.records import pair_of
from app.scoring import score_pairs
from app.wording import count
from db import clips, pairs, versions
from db.database import Record
from gpn.choosing import Mix
from gpn.errors import VideoError
from gpn.options import BACKBONES
from gpn.records import Proposal
from gpn.screening import repeats

_CLIPS_AHEAD = 3  # kept ready, and fresh, beyond those that reviewers hold
_RECENT_PAIRS = 1000  # that new proposals are balanced against
_RECENT_VERDICTS = 200
Task = Callable[[], int]  # returns the number of clips done


def propose_all(
    service: ModelService, job: Job, *, pause: Callable[[], bool] = lambda: False
) -> str:
    """Work until no clip needs the model, or `pause` says that something else is due."""
    service.proposer(service.live_version())
    done = 0
    while not pause() and (task := next_task(service, again=job.arguments.get("again", False))):
        with service.project.db.read() as connection:
            left = clips.counts(connection)["unproposed"]
        job.report("Proposing pairs", done, done + max(left, 1))
        done += task()
        job.made_progress()
    if done:
        job.report("Proposing pairs", done, done)
    return f"Proposed pairs for {count(done, 'clip')}."


def keep_reviewers_supplied(service: ModelService) -> None:
    """Do one batch of work, if reviewers would otherwise soon have to wait."""
    if task := next_task(service, urgent_only=True):
        service.report("Proposing pairs, so that reviewers need not wait", 0, 0)
        task()


def next_task(
    service: ModelService, *, urgent_only: bool = False, again: bool = False
) -> Task | None:
    """Return the most pressing work. `again` replaces whatever another version proposed."""
    line = service.project.line
    refresh_ranking(service.project)
    size = BACKBONES[line.backbone].clips_per_batch
    with service.project.db.read() as connection:
        version = versions.live(connection, line)
        outdated = {each.id for each in versions.of_line(connection, line)} - {version.id}
        ahead = clips.next_in_queue(connection, _CLIPS_AHEAD)
        if stale := [clip for clip in ahead if clip.version_id in outdated]:
            return partial(_propose, service, version, stale[:size])
        if urgent_only and len(ahead) == _CLIPS_AHEAD:
            return None
        if clip := clips.next_unscored(connection):
            return partial(_score_imported, service, version, clip)
        due = clips.next_unproposed(connection, size)
        if again and not due:
            due = clips.proposed_by_others(connection, version.id, size)
    return partial(_propose, service, version, due) if due else None


def _propose(service: ModelService, version: Record, rows: Sequence[Record]) -> int:
    readable = {clip: row for row in rows if (clip := service.encoded(version.backbone, row))}
    if not readable:
        return 0
    settings, proposer = service.project.settings, service.proposer(version)
    with service.project.db.read() as connection:
        recent = map(pair_of, pairs.latest_proposed(connection, _RECENT_PAIRS))
        judged = pairs.judged_signals(connection, version.id, _RECENT_VERDICTS)
    accepted = sum(pair.status == "accepted" for pair in judged)
    # Where reviewers reword nearly everything, every pair is a long shot, and still of use.
    long_shot = min(BACKBONES[version.backbone].long_shot, (accepted + 5) / (len(judged) + 5) / 2)
    mix = Mix(settings.question_types, recent, long_shot)
    served = {clip: service.server_drafts(clip, row.name) for clip, row in readable.items()}
    drafts = {
        clip: served[clip] + own for clip, own in proposer.network.propose(list(served)).items()
    }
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
        p for p in pairs.of_clip(connection, clip.id) if p.source != "model" or p.votes or p.mark
    ]
    said = [pair_of(pair) for pair in kept]
    judged = sum(pair.source == "model" for pair in kept)
    rows = [
        _content(proposal, clip, version) | _scores(proposal, version)
        for proposal in proposals
        if not any(repeats(proposal.pair, other) for other in said)
    ]
    pairs.replace_proposals(connection, clip, version, rows[: max(0, wanted - judged)])


def _score_imported(service: ModelService, version: Record, clip: Record) -> int:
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
        values = {p.id: _scores(each, version) for p, each in zip(unscored, scored, strict=True)}
        pairs.change(connection, values)
        clips.recount(connection, [clip.id])
    return 1


def _content(proposal: Proposal, clip: Record, version: Record) -> dict[str, Any]:
    pair = proposal.pair
    start, end = pair.span or (clip.start, clip.end)
    text = {"question": pair.question, "answer": pair.answer, "type": pair.type}
    origin = f"server:{pair.drafter}" if pair.drafter else f"gpn:v{version.number}"
    return text | {"start": start, "end": end, "origin": origin}


def _scores(proposal: Proposal, version: Record) -> dict[str, Any]:
    scores = {name: value for name, value in vars(proposal).items() if name != "pair"}
    return scores | {"version_id": version.id}
