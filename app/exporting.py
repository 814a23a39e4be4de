"""Writing out the dataset."""

import hashlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path

from sqlalchemy import Connection

from app import formats
from app.dataset_card import Card
from app.dialog_records import dialog_records
from app.errors import AppError
from app.formats.rows import Row
from app.formats.shared import PLAIN_FIELDS
from app.project import Project
from app.records import home_clip, window
from app.video_names import cut_name, video_key, without_ending
from app.wording import pseudonym
from app.wrong_options import with_choices
from db import clips, pairs, videos
from db.database import Record
from db.schema import CURATED, OWNER_ID

SELECTIONS = {"curated": CURATED, "pending": ("pending",), "all": None}
ENDINGS = {
    "jsonl": ".jsonl",
    "tvqa": ".jsonl",
    "csv": ".csv",
    "nextqa": ".csv",
    "xlsx": ".xlsx",
    "videofolder": "",
}
_SPLITS = ("train",) * 8 + ("validation", "test")


def records(connection: Connection, selection: str) -> Iterator[Row]:
    for *plain, choices, extra, proposed, voters in pairs.for_export(
        connection, SELECTIONS[selection], with_waiting=selection == "all"
    ):
        record: Row = dict(zip(PLAIN_FIELDS, plain, strict=True))
        if record["agreement"] is not None:
            record["agreement"] = round(record["agreement"], 4)
        if choices:
            if record["answer"] not in choices:  # a reviewer has corrected it
                choices[choices.index(proposed)] = record["answer"]
            record["choices"] = choices
        if extra:
            record["extra"] = extra
        if voters and voters != str(OWNER_ID):
            record["reviewers"] = [pseudonym(each) for each in sorted(map(int, voters.split()))]
        yield record


def records_of(connection: Connection, kinds: Iterable[str], selection: str) -> Iterator[Row]:
    for kind in kinds:
        yield from (records if kind == "pairs" else dialog_records)(connection, selection)


@lru_cache(maxsize=2**16)
def split_of(video: str) -> str:
    """By name alone, so that adding videos or pairs moves nothing."""
    digest = hashlib.sha256(without_ending(video).encode()).digest()
    return _SPLITS[int.from_bytes(digest) % len(_SPLITS)]


def export_to(
    project: Project, path: Path, file_format: str | None, selection: str, *, split: bool = False
) -> tuple[Card, list[Path]]:
    """Return what was written, and the files. Nothing is replaced until all is ready."""
    file_format = file_format or path.suffix.lower().removeprefix(".")
    if file_format not in formats.NAMES:
        raise AppError(
            f"End the name {path.name} in .json, .jsonl, .csv or .xlsx, or give --format."
        )
    path = path.resolve()
    if path.parent == project.folder and path.suffix.lower() not in (
        ".json",
        ".jsonl",
        ".csv",
        ".xlsx",
    ):
        raise AppError(
            f"{path} could replace one of the project's own files. Choose another place."
        )
    if path.is_dir() and (file_format != "videofolder" or any(path.iterdir())):
        raise AppError(
            f"{path} is a folder{' that is not empty' * (file_format == 'videofolder')}."
        )

    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch,
        project.db.read() as connection,
    ):
        card = _write(project, connection, Path(scratch, path.name), file_format, selection, split)
        made = sorted(Path(scratch).iterdir())
        for each in made:
            project.refuse_to_empty(path.with_name(each.name), each)
        return card, [_move(each, path.with_name(each.name)) for each in made]


def _move(made: Path, target: Path) -> Path:
    """A folder of cut clips joins an earlier export's, and removes nothing."""
    if not (made.is_dir() and target.is_dir()):
        return made.replace(target)
    for each in made.iterdir():
        _move(each, target / each.name)
    return target


def _write(
    project: Project,
    connection: Connection,
    path: Path,
    file_format: str,
    selection: str,
    split: bool,
) -> Card:
    writer, holds = formats.module(file_format), formats.holds(file_format)
    card = Card(holds)
    if "dialogs" not in holds and next(dialog_records(connection, selection), None):
        card.left_out = " It holds no dialogs: export those as avsd or llava."
    known = {video.name: video for video in videos.ready(connection)}
    for name in dict.fromkeys(_SPLITS) if split else ["train"]:
        every = records_of(connection, holds, selection)
        chosen: Iterable[Row] = (r for r in every if not split or split_of(r["video"]) == name)
        if getattr(writer, "NEEDS_CHOICES", False):
            chosen = with_choices(connection, chosen, records(connection, selection))
        if getattr(writer, "NEEDS_WHOLE_VIDEOS", False):
            folder = path.with_name(f"{path.stem}-clips")
            chosen = map(partial(_on_a_whole_video, project, connection, known, folder), chosen)
        if getattr(writer, "SHORTENS_NAMES", False):
            uses = Counter(map(video_key, {*known, *pairs.waiting_names(connection)}))
            chosen = map(partial(_noting_namesakes, uses), chosen)
        target = path.with_stem(f"{path.stem}-{name}") if split else path
        if file_format == "videofolder":
            (target := path / name).mkdir(parents=True)
            chosen = _with_copies(project, known, target, chosen)
        before = card.pairs
        writer.write(card.noting(chosen, name), target)
        if file_format == "videofolder" and card.pairs == before:
            shutil.rmtree(target)  # an empty split cannot be loaded
    beside = (
        path / "README.md"
        if file_format == "videofolder"
        else path.with_name(f"{path.stem}.card.md")
    )
    beside.write_text(card.text(project), encoding="utf-8")
    return card


def _noting_namesakes(uses: Counter[str], record: Row) -> Row:
    return record | {"has_namesake": uses[video_key(record["video"])] > 1}


def _on_a_whole_video(
    project: Project, connection: Connection, known: dict[str, Record], folder: Path, record: Row
) -> Row:
    """If the record is about a part of a long video, cut that part out and name it instead."""
    video, span = known.get(record["video"]), (record["start"], record["end"])
    if not video or (video.clips == 1 and not video.partial) or span[0] is None:
        return record
    from gpn.video.playable import cut_out  # takes a tenth of a second

    start, end = window(home_clip(clips.of_video(connection, video.name), span), span)
    name = cut_name(video.name, video.fingerprint, start, end)
    if not (folder / name).exists():
        cut_out(project.playable(video), folder / name, start, end)
    return record | {"video": f"{folder.name}/{name}"}


def _with_copies(
    project: Project, known: dict[str, Record], folder: Path, chosen: Iterable[Row]
) -> Iterator[Row]:
    """Copy what the reviewers saw, which plays anywhere and has no location tag."""
    for record in chosen:
        if (video := known.get(record["video"])) is None:
            raise AppError(f"{record['video']} is not in the project, so it cannot be copied.")
        # Named by content: `datasets` reads a word such as "test" in a path as a split.
        copy = folder / f"{video.fingerprint[:20]}.mp4"
        if not copy.exists():
            shutil.copyfile(project.playable(video), copy)
        yield record | {"file_name": copy.name}
