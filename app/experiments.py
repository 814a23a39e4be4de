"""Running the papers' experiments on a project."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from app.dialog_records import DialogRecord, captions_of
from app.errors import AppError
from app.evaluating import confirmed_examples, references
from app.formats.shared import UNDISCLOSED
from app.linking import Homes
from app.model_service import ModelService
from app.records import checked, window, written_records
from app.training_plan import make_plan
from db import clips
from gpn.experiments.assembled_dialogs import assemble
from gpn.experiments.dialog_tables import write_dialog_tables
from gpn.experiments.dialogs import Case, dialog_runs
from gpn.experiments.study import Study
from gpn.experiments.suite import run_suite
from gpn.records import DESCRIBE, Clip, Dialog, Example, Turn

_MIN_TRAINING_VIDEOS = 5


def run_experiments(
    service: ModelService, folder: Path, *, test_file: Path | None, seeds: int, text_model: str
) -> None:
    run_suite(_pair_study(service, folder, test_file), seeds=seeds, text_model=text_model)


def run_dialog_experiments(service: ModelService, folder: Path, test_file: Path | None) -> None:
    study, cases = dialog_study(service, folder, test_file)
    study.claim_folder(cases)
    intro = (
        f"Trained on {sum(len(example.dialogs) for example in study.train):,} dialogs of "
        f"{len(study.train):,} clips, tested on {len(cases):,} clips. One random start."
    )
    write_dialog_tables(folder, list(dialog_runs(study, cases)), intro)


def dialog_study(
    service: ModelService, folder: Path, test_file: Path | None
) -> tuple[Study, dict[Clip, Case]]:
    """Take the project's dialogs. If it has none, assemble some from its pairs and captions."""
    with service.project.db.read() as connection:
        rows = {clip.id: clip for clip in clips.usable(connection)}
    plan = make_plan(service.project, service.project.lines["compact-dialog"])
    every = {service.clip(rows[each.clip_id], each.window): each for each in plan}
    dialogs = {clip: _described(each.dialogs) for clip, each in every.items()}
    if any(dialogs.values()):
        held_out = {clip: dialogs[clip] for clip, each in every.items() if each.held_out}
        tested = _dialogs_in(service, test_file) if test_file else held_out
    else:
        pairs = _pair_study(service, folder, test_file)
        said = {each.clip: [label.pair for label in each.labels] for each in pairs.train}
        dialogs, tested = (
            {clip: assemble(clip, own, pairs.captions.get(clip, ())) for clip, own in part.items()}
            for part in (said, pairs.test)
        )
    cases = {clip: case for clip, own in tested.items() if own and (case := _case(own)).references}
    if len(cases) < 2:
        raise AppError("The test needs two videos with a described dialog, or with captions.")
    examples = (Example(clip, dialogs=own) for clip, own in dialogs.items() if own)
    options = service.project.settings.training_options()
    return Study(
        service.models, _others(examples, cases), {}, {}, options, folder, service.report
    ), cases


def _pair_study(service: ModelService, folder: Path, test_file: Path | None) -> Study:
    """Test on the file's pairs or the held-out videos, and train on every other video."""
    test = references(service, test_file)
    train = _others((example for example, _ in confirmed_examples(service)), test)
    with service.project.db.read() as connection:
        by_video = {
            service.clip(row).video_key: captions_of(connection, row.name)
            for row in clips.usable(connection)
        }
    wanted = [*(example.clip for example in train), *test]
    captions = {clip: own for clip in wanted if (own := by_video.get(clip.video_key))}
    options = service.project.settings.training_options()
    return Study(service.models, train, test, captions, options, folder, service.report)


def _others(examples: Iterable[Example], test: Iterable[Clip]) -> list[Example]:
    tested = {clip.video_key for clip in test}
    train = [example for example in examples if example.clip.video_key not in tested]
    if len({example.clip.video_key for example in train}) < _MIN_TRAINING_VIDEOS:
        raise AppError(
            f"The experiments need confirmed text on {_MIN_TRAINING_VIDEOS} videos or more, "
            "besides those of the test."
        )
    return train


def _described(dialogs: Iterable[Dialog]) -> tuple[Dialog, ...]:
    return tuple(
        d for d in dialogs if d.description and d.description.source in ("human", "accepted")
    )


def _case(dialogs: tuple[Dialog, ...]) -> Case:
    """The caption that A-BOT is given is never a reference."""
    said = (dialog.description.answer for dialog in dialogs if dialog.description)
    return Case(dialogs[0], [text for text in dict.fromkeys(said) if text != dialogs[0].caption])


def _dialogs_in(service: ModelService, path: Path) -> dict[Clip, tuple[Dialog, ...]]:
    found = defaultdict(list)
    with service.project.db.read() as connection:
        first_clips = {row.name: row for row in reversed(clips.usable(connection))}
        names = Homes(connection).names
    for place, written in written_records(path, None):
        record = checked(DialogRecord, written, place)
        if (name := names.require(record.video, place)) not in first_clips:
            raise AppError(f"{place}: {name} cannot be read. The Videos page says why.")
        rounds = (Turn(t.question, t.answer) for t in record.rounds if t.answer != UNDISCLOSED)
        said = record.description
        description = Turn(DESCRIBE, said.answer, "human") if said else None
        clip = service.clip(first_clips[name], window(first_clips[name], None))
        found[clip].append(Dialog(tuple(rounds), description, record.caption or ""))
    return {clip: _described(own) for clip, own in found.items()}
