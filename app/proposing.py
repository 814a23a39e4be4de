"""Keeping the review queue supplied: what the models should do next."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial

from more_itertools import sliced
from sqlalchemy import Connection

from app.cluster import spread
from app.jobs import Job
from app.model_service import ModelService
from app.project import Project
from app.proposing_dialogs import go_on, propose_dialogs, serve_those_waiting
from app.proposing_options import propose_options
from app.proposing_pairs import propose_pairs, score_imported
from app.ranking import refresh_ranking
from app.wording import count
from db import clips, dialogs, options, versions
from gpn.options import TRAITS

_CLIPS_AHEAD = 3  # kept ready, and fresh, beyond those that reviewers hold
_PROPOSERS = {"pairs": propose_pairs, "dialogs": propose_dialogs}
Task = Callable[[], int]  # returns the number of clips done


def propose_all(
    service: ModelService,
    job: Job,
    kind: str | None = None,
    *,
    pause: Callable[[], bool] = lambda: False,
) -> str:
    """Work until no clip needs the model, or `pause` says that something else is due.

    With no `kind`, propose whatever the project wants.
    """
    done, again = 0, job.arguments.get("again", False)
    if service.project.settings.ray_address:
        done = _propose_on_cluster(service, job, kind, pause)
    else:
        service.proposer(service.live_version())
    with service.project.db.read() as connection:
        names = " and ".join(_kinds(connection, kind))
    while not pause() and (task := next_task(service, kind, again=again)):
        with service.project.db.read() as connection:
            left = sum(_count_left(connection, each) for each in _kinds(connection, kind))
        job.report(f"Proposing {names}", done, done + max(left, 1))
        done += task()
        job.made_progress()
    if done:
        job.report(f"Proposing {names}", done, done)
    return f"Proposed {names} for {count(done, 'clip')}."


def _propose_on_cluster(
    service: ModelService, job: Job, kind: str | None, pause: Callable[[], bool]
) -> int:
    """The cluster takes the clips with no proposals. What reviewers wait for is done here."""
    project, steps, total, done = service.project, [], 0, 0
    serve_those_waiting(service)
    with project.db.read() as connection:
        for name in _PROPOSERS.keys() & _kinds(connection, kind):
            backbone = project.line_for(dialog=name == "dialogs").backbone
            ids, size = clips.unproposed_ids(connection, name), TRAITS[backbone].clips_per_batch
            steps += [(name, backbone, some) for some in sliced(ids, size)]
            total += len(ids)
    for number in spread(project, _propose_for, steps, runs_models=True) if steps else ():
        job.report("Proposing on the cluster", done := done + number, total)
        job.made_progress()
        serve_those_waiting(service)
        if pause():
            break
    return done


def _propose_for(project: Project, kind: str, backbone: str, clip_ids: Sequence[int]) -> int:
    service = _lasting_service(project)
    with project.db.read() as connection:
        rows = [row for clip_id in clip_ids if (row := clips.get(connection, clip_id))]
    due = [row for row in rows if getattr(row, clips.PROPOSED_BY[kind].name) is None]
    return len(rows) - len(due) + _PROPOSERS[kind](service, service.live_version(backbone), due)


_lasting_service = lru_cache(maxsize=1)(ModelService)


def keep_reviewers_supplied(service: ModelService) -> None:
    """Do one batch of work, if reviewers would otherwise soon have to wait."""
    if task := next_task(service, urgent_only=True):
        service.report("Proposing, so that reviewers need not wait", 0, 0)
        task()


def next_task(
    service: ModelService,
    kind: str | None = None,
    *,
    urgent_only: bool = False,
    again: bool = False,
) -> Task | None:
    """Return the most pressing work. `again` replaces whatever another version proposed."""
    project = service.project
    refresh_ranking(project)
    lines = {"pairs": project.line, "dialogs": project.dialog_line}
    with project.db.read() as connection:
        if kind in (None, "dialogs") and (dialog := dialogs.next_unfinished(connection)):
            return partial(go_on, service, dialog)
        kinds, ahead = _kinds(connection, kind), clips.next_in_queue(connection, _CLIPS_AHEAD)
        due = []
        for name in (each for each in lines if each in kinds):
            version, size = (
                versions.live(connection, lines[name]),
                TRAITS[lines[name].backbone].clips_per_batch,
            )
            propose = partial(_PROPOSERS[name], service, version)
            outdated = {each.id for each in versions.of_line(connection, lines[name])} - {
                version.id
            }
            if stale := [c for c in ahead if getattr(c, clips.PROPOSED_BY[name].name) in outdated]:
                return partial(propose, stale[:size])
            rows = clips.next_unproposed(connection, name, size)
            if again and not rows:
                rows = clips.proposed_by_others(connection, name, version.id, size)
            due += [(rows[0].id, partial(propose, rows))] if rows else []
        if urgent_only and len(ahead) == _CLIPS_AHEAD:
            return None
        pretester = versions.live(connection, lines["pairs"])
        if clip := clips.next_unscored(connection):
            return partial(score_imported, service, pretester, clip)
        if due:  # clip by clip, so that a clip's pairs and dialog reach a reviewer together
            return min(due, key=lambda each: each[0])[1]
        if "options" in kinds and (lacking := options.next_lacking(connection)):
            return partial(propose_options, service, pretester, lacking)
    return None


def _kinds(connection: Connection, kind: str | None) -> Collection[str]:
    return [kind] if kind else clips.wanted_kinds(connection)


def _count_left(connection: Connection, kind: str) -> int:
    if kind == "options":
        return options.count_clips_lacking(connection)
    return clips.count_unproposed(connection, kind)
