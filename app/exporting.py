"""Writing out the dataset."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from app.errors import AppError
from app.formats import native
from app.project import Project
from app.wording import pseudonym
from db import pairs
from db.schema import CURATED, OWNER_ID
from gpn.files import atomic_path

WRITERS = {"json": native.write_json, "jsonl": native.write_jsonl}
SELECTIONS = {"curated": CURATED, "pending": ("pending",), "all": None}


def records(project: Project, selection: str) -> Iterator[dict[str, Any]]:
    """Stream the pairs as they stood at one moment."""
    with project.db.read() as connection:
        everything = selection == "all"
        for row in pairs.for_export(connection, SELECTIONS[selection], with_waiting=everything):
            record = row._asdict()
            if row.agreement is not None:
                record["agreement"] = round(row.agreement, 4)
            voters = sorted(map(int, (record.pop("reviewers") or "").split()))
            if set(voters) - {OWNER_ID}:
                record["reviewers"] = [pseudonym(each) for each in voters]
            yield record


def as_text(chosen: Iterable[dict[str, Any]], file_format: str) -> Iterator[str]:
    lines = WRITERS[file_format](chosen)
    while piece := "".join(itertools.islice(lines, 1000)):
        yield piece


def export_to(project: Project, path: Path, file_format: str | None, selection: str) -> int:
    """Return the number of pairs written."""
    file_format = file_format or path.suffix.lower().removeprefix(".")
    if file_format not in WRITERS:
        raise AppError(f"End the name {path.name} in .json or .jsonl, or give --format.")
    if path.resolve().parent == project.folder and path.suffix.lower() not in (".json", ".jsonl"):
        raise AppError(
            f"{path} could replace one of the project's own files. Choose another place."
        )
    counter = itertools.count()
    counted = (record for record, _ in zip(records(project, selection), counter, strict=False))
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(as_text(counted, file_format))
    return next(counter)
