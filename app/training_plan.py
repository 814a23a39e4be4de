"""Turning verdicts into what a fine-tune learns from and is judged on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.dialog_records import dialog_of
from app.errors import AppError
from app.jobs import open_job
from app.project import Project
from app.records import pair_of, span_of, window
from app.wording import count
from db import clips, dialogs, labels
from db.database import Record
from db.schema import CURATED
from db.versions import Line
from gpn.dialog.scoring import can_be_seen, pair_of_turn
from gpn.options import DIALOG_BACKBONES, TRAITS
from gpn.records import Dialog, Label, Pair, Span
from gpn.text import overlap, words

MIN_CONFIRMED_PAIRS = 20


@dataclass
class PlannedClip:
    clip_id: int
    window: Span
    held_out: bool
    labels: list[Label] = field(default_factory=list)
    judged: list[tuple[Pair, bool]] = field(default_factory=list)
    dialogs: list[Dialog] = field(default_factory=list)


def material(project: Project, backbone: str) -> int:
    """Count the pairs that can start a training. A student needs none that people confirmed."""
    settings, teacher = project.settings, TRAITS[backbone].teacher
    confirmed = project.summaries.get(labels.counts, backbone in DIALOG_BACKBONES).confirmed
    if teacher == backbone or backbone in DIALOG_BACKBONES or not settings.pseudo_label_weight:
        return confirmed
    threshold = settings.pseudo_label_threshold
    return confirmed + project.summaries.get(labels.count_confident, teacher, threshold)


def shortfall(project: Project, backbone: str) -> str | None:
    """Say how many more verdicts a fine-tune needs, if any."""
    missing = MIN_CONFIRMED_PAIRS - material(project, backbone)
    if missing <= 0:
        return None
    unit = "turn" if backbone in DIALOG_BACKBONES else "pair"
    return (
        f"Fine-tuning needs {count(missing, f'more confirmed {unit}')}: accept, edit or write "
        f"them. One video in four is held out for testing, and its {unit}s do not count."
    )


def request_fine_tune(project: Project, backbone: str | None = None) -> int:
    line = project.lines[backbone] if backbone else project.line
    if message := shortfall(project, line.backbone):
        raise AppError(message)
    return open_job(project, "train", vars(line))


def make_plan(project: Project, line: Line) -> list[PlannedClip]:
    if line.backbone in DIALOG_BACKBONES:
        return _plan_dialogs(project, line)
    planned: dict[tuple[int, Span], PlannedClip] = {}
    with project.db.read() as connection:
        clip_rows = {clip.id: clip for clip in clips.usable(connection)}

        def entry(row: Record, pair: Pair) -> PlannedClip:
            clip = clip_rows[row.clip_id]
            key = clip.id, window(clip, pair.span)
            return planned.setdefault(key, PlannedClip(*key, clip.held_out))

        for row in labels.reviewed(connection):
            for label in _labels(row):
                entry(row, label.pair).labels.append(label)
            if row.version_id and row.verdict_id:
                entry(row, _proposed(row)).judged.append((_proposed(row), row.status == "accepted"))

        settings, teacher = project.settings, TRAITS[line.backbone].teacher
        # Of its own pairs, no more than people confirmed, or it would mostly be taught by itself.
        limit = labels.counts(connection).confirmed if teacher == line.backbone else None
        threshold = settings.pseudo_label_threshold if settings.pseudo_label_weight else math.inf
        for row in labels.confident(connection, teacher, threshold, limit):
            entry(row, pair_of(row)).labels.append(Label(pair_of(row), "pseudo"))
    return list(planned.values())


def _plan_dialogs(project: Project, line: Line) -> list[PlannedClip]:
    """A turn that is neither confirmed nor confident is history for the later ones, and no more."""
    planned: dict[tuple[int, Span], PlannedClip] = {}
    with project.db.read() as connection:
        clip_rows = {clip.id: clip for clip in clips.usable(connection) if not clip.flag}
        # As with pairs, the pretrained agents must not mostly be taught by themselves.
        teaches_itself = TRAITS[line.backbone].teacher == line.backbone
        room = labels.counts(connection, in_dialogs=True).confirmed if teaches_itself else math.inf
        for row, turns in dialogs.every(connection):
            if not (clip := clip_rows.get(row.clip_id)) or not turns:
                continue
            guessing = room > 0 and not clip.held_out and project.settings.pseudo_label_weight
            threshold = project.settings.pseudo_label_threshold if guessing else math.inf
            dialog = dialog_of(connection, row, turns, threshold)
            room -= sum(turn.source == "pseudo" for turn in dialog.turns)
            if any(turn.source for turn in dialog.turns):
                key = clip.id, window(clip, span_of(turns[0]))
                entry = planned.setdefault(key, PlannedClip(*key, clip.held_out))
                entry.dialogs.append(dialog)
                entry.labels += [
                    Label(pair_of_turn(turn), turn.source)
                    for turn in dialog.turns
                    if turn.source and (can_be_seen(turn) or not clip.held_out)
                ]
    return list(planned.values())


def _labels(row: Record) -> Iterator[Label]:
    if row.status in CURATED:
        yield Label(pair_of(row), "human" if row.by_a_person else "accepted")
    # A reworded answer ("knife" to "a sharp knife") was not wrong, nor one to a changed question.
    answer_replaced = (
        row.status == "edited"
        and words(row.question) == words(row.proposed_question)
        and overlap(row.answer, row.proposed_answer) == 0
    )
    if answer_replaced or row.reason in ("wrong_answer", "mismatch"):
        yield Label(_proposed(row), "wrong")


def _proposed(row: Record) -> Pair:
    span = None if row.proposed_start is None else (row.proposed_start, row.proposed_end)
    return Pair(row.proposed_question, row.proposed_answer, row.proposed_type, span)
