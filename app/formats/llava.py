"""LLaVA conversations. Each exchange is a pair, unless the row is marked as a dialog."""

import re
from collections.abc import Iterable
from pathlib import Path

from app.errors import AppError
from app.formats import json_text
from app.formats.rows import Row, Rows
from app.formats.shared import UNDISCLOSED, field, write_text
from gpn.records import DESCRIBE

HOLDS = ("pairs", "dialogs")
NEEDS_WHOLE_VIDEOS = True


def fits(row: Row, path: Path) -> bool:
    return "conversations" in row


def read(rows: Rows, path: Path) -> Rows:
    for place, row in rows:
        try:
            turns = [
                turn for turn in field(row, "conversations", place) if turn["from"] != "system"
            ]
            exchanges = list(zip(turns[0::2], turns[1::2], strict=True))
            texts = [
                (re.sub("<(video|image)>", "", asked["value"]), said["value"])
                for asked, said in exchanges
            ]
            in_turn = all(
                asked["from"] in ("human", "user") != said["from"] for asked, said in exchanges
            )
        except (TypeError, KeyError, ValueError):
            in_turn = False
        if not in_turn:
            raise AppError(
                f"{place}: conversations must alternate between human and gpt, each with a value."
            )
        if row.get("dialog") is True:
            rounds = [{"question": question, "answer": answer} for question, answer in texts]
            described = bool(rounds) and rounds[-1]["question"].strip() == DESCRIBE
            record = {"id": row.get("id"), "video": row.get("video")}
            yield (
                place,
                record | {"description": rounds.pop() if described else None, "rounds": rounds},
            )
            continue
        for number, (question, answer) in enumerate(texts):
            # Many sets give all of a video's conversations one id, so only ours is kept.
            key = row.get("id") if row.get("single_pair") and not number else None
            yield (
                place,
                {"id": key, "video": row.get("video"), "question": question, "answer": answer},
            )


def write(records: Iterable[Row], path: Path) -> None:
    rows = (row for row in map(_row, records) if row["conversations"])
    write_text(path, json_text.write_json(rows))


def _row(record: Row) -> Row:
    is_dialog = "rounds" in record
    said = [*record["rounds"], record["description"]] if is_dialog else [record]
    told = [turn for turn in said if turn and turn["answer"] != UNDISCLOSED]
    return {
        "id": record["id"],
        "video": record["video"],
        "conversations": [
            {"from": speaker, "value": text}
            for number, turn in enumerate(told)
            for speaker, text in (
                ("human", "<video>\n" * (not number) + turn["question"]),
                ("gpt", turn["answer"]),
            )
        ],
        "dialog" if is_dialog else "single_pair": True,
    }
