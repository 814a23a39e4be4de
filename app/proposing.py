"""Keeping the review queue supplied with ranked pairs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from app.jobs import Job
from app.model_service import ModelService
from app.ranking import refresh_ranking
from app.records import pair_of
from app.scoring import score_pairs
from app.wording import count
from db import clips, pairs, versions
from db.database import Record
from gpn.errors import VideoError
from gpn.records import Proposal
from gpn.screening import repeats

_CLIPS_AHEAD = 3  # kept ready, and fresh, beyond those that reviewers hold


def propose_all(
    service: ModelService, job: Job, *, pause: Callable[[], bool] = lambda: False
) -> str:
    """Work until no clip needs the model, or `pause` says that something else is due."""
    service.proposer(service.live_version())
    done = 0
    while not pause() and (task := next_task(service)):
        with service.project.db.read() as connection:
            left = clips.counts(connection)["unproposed"]
        job.report("Proposing pairs", done, done + max(left, 1))
        done += task()
        job.made_progress()
    if done:
        job.report("Proposing pairs", done, done)
    return f"Proposed pairs for {count(done, 'clip')}."


def keep_reviewers_supplied(service: ModelService) -> None:
    """Do one clip's work, if reviewers would otherwise soon have to wait."""
    if task := next_task(service, urgent_only=True):
        task()


def next_task(service: ModelService, *, urgent_only: bool = False) -> Callable[[], bool] | None:
    """Return the most pressing work on one clip. Calling it says whether the clip was usable."""
    refresh_ranking(service.project)
    with service.project.db.read() as connection:
        version = versions.live(connection, service.project.line)
        ahead = clips.next_in_queue(connection, _CLIPS_AHEAD)
        stale = next((clip for clip in ahead if clip.version_id not in (None, version.id)), None)
        if stale:
            return partial(_attempt, _propose, service, version, stale)
        if urgent_only and len(ahead) == _CLIPS_AHEAD:
            return None
        if clip := clips.next_unscored(connection):
            return partial(_attempt, _score_imported, service, version, clip)
        if clip := clips.next_unproposed(connection):
            return partial(_attempt, _propose, service, version, clip)
    return None


def _attempt(
    work: Callable[[ModelService, Record, Record], None],
    service: ModelService,
    version: Record,
    clip: Record,
) -> bool:
    try:
        work(service, version, clip)
    except VideoError as error:
        with service.project.db.write() as connection:
            clips.change(connection, clip.id, error=str(error))
        return False
    return True


def _propose(service: ModelService, version: Record, clip: Record) -> None:
    wanted = service.project.settings.pairs_per_clip
    proposals = service.proposer(version).propose(service.clip(clip), wanted)
    with service.project.db.write() as connection:
        # Meanwhile a reviewer may have taken the clip, or another process may have done this.
        now = clips.get(connection, clip.id)
        if now is None or now.version_id != clip.version_id:
            return
        if clip.version_id is not None and not clips.is_in_queue(connection, clip.id):
            return
        kept = [
            pair
            for pair in pairs.of_clip(connection, clip.id)
            if pair.source != "model" or pair.verdict_id
        ]
        said = [pair_of(pair) for pair in kept]
        judged = sum(pair.source == "model" for pair in kept)
        rows = [
            _content(proposal, clip) | _scores(proposal, version)
            for proposal in proposals
            if not any(repeats(proposal.pair, other) for other in said)
        ]
        pairs.replace_proposals(connection, clip, version, rows[: max(0, wanted - judged)])


def _score_imported(service: ModelService, version: Record, clip: Record) -> None:
    with service.project.db.read() as connection:
        unscored = [
            pair
            for pair in pairs.of_clip(connection, clip.id)
            if pair.status == "pending" and pair.version_id is None
        ]
    scored = score_pairs(service, version, clip, [pair_of(pair) for pair in unscored])
    with service.project.db.write() as connection:
        values = {p.id: _scores(each, version) for p, each in zip(unscored, scored, strict=True)}
        pairs.change(connection, values)
        clips.recount(connection, [clip.id])


def _content(proposal: Proposal, clip: Record) -> dict[str, Any]:
    pair = proposal.pair
    start, end = pair.span or (clip.start, clip.end)
    text = {"question": pair.question, "answer": pair.answer, "type": pair.type}
    return text | {"start": start, "end": end}


def _scores(proposal: Proposal, version: Record) -> dict[str, Any]:
    scores = {name: value for name, value in vars(proposal).items() if name != "pair"}
    return scores | {"version_id": version.id}
