"""ActivityNet-QA: questions in NAME_q.json and answers in NAME_a.json, joined on question_id."""

import re
from collections.abc import Iterable
from pathlib import Path

from app.errors import AppError
from app.formats import json_text
from app.formats.rows import Row, Rows, rows_of
from app.formats.shared import field, own_name, write_text
from app.video_names import stem
from gpn.question_types import TYPES

SHORTENS_NAMES = NEEDS_WHOLE_VIDEOS = True


def fits(row: Row, path: Path) -> bool:
    return (
        "question_id" in row
        and "video" not in row
        and ("video_name" in row or "question" not in row)
    )


def halves(path: Path) -> tuple[Path, Path]:
    name = re.sub(r"_[qa]$", "", path.stem)
    return path.with_name(f"{name}_q.json"), path.with_name(f"{name}_a.json")


def read(rows: Rows, path: Path) -> Rows:
    questions, answers = halves(path)
    if not (questions.exists() and answers.exists()):
        raise AppError(
            f"{path}: ActivityNet-QA is two files, such as {questions.name} and "
            f"{answers.name}, in one folder."
        )
    by_id = {str(field(row, "question_id", place)): row for place, row in rows_of(answers)}
    for place, row in rows_of(questions):
        key = str(field(row, "question_id", place))
        if key not in by_id:
            raise AppError(f"{place}: {answers.name} has no answer to {key}.")
        kind = by_id[key].get("type")
        yield (
            place,
            {
                "id": key,
                "video": row.get("video_name"),
                "question": row.get("question"),
                "answer": by_id[key].get("answer"),
                "type": TYPES[kind] if isinstance(kind, int) and 0 <= kind < len(TYPES) else None,
            },
        )


def write(records: Iterable[Row], path: Path) -> None:
    # Its evaluator gets one figure wrong unless the answers are sorted by type.
    answers: list[list[Row]] = [[] for _ in TYPES]

    def question(record: Row) -> Row:
        kind = TYPES.index(record["type"] if record["type"] in TYPES else "other")
        answers[kind].append(
            {"answer": record["answer"], "type": kind, "question_id": record["id"]}
        )
        # The prefix goes, unless it is the start of YouTube's eleven characters.
        video = own_name(record, re.sub(r"^v_(?!.{9}$)", "", stem(record["video"])))
        return {"video_name": video, "question": record["question"], "question_id": record["id"]}

    questions_file, answers_file = halves(path)
    write_text(questions_file, json_text.write_json(map(question, records)))
    write_text(answers_file, json_text.write_json(each for kind in answers for each in kind))
