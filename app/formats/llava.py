"""LLaVA conversations. Each question with its reply is a pair."""

import re
from collections.abc import Iterable
from pathlib import Path

from app.errors import AppError
from app.formats import json_text
from app.formats.rows import Row, Rows
from app.formats.shared import field, write_text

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
        for number, (question, answer) in enumerate(texts):
            # Many sets give all of a video's conversations one id, so only ours is kept.
            key = row.get("id") if row.get("single_pair") and not number else None
            yield (
                place,
                {"id": key, "video": row.get("video"), "question": question, "answer": answer},
            )


def write(records: Iterable[Row], path: Path) -> None:
    write_text(path, json_text.write_json(map(_row, records)))


def _row(record: Row) -> Row:
    turns = (("human", f"<video>\n{record['question']}"), ("gpt", record["answer"]))
    return {
        "id": record["id"],
        "video": record["video"],
        "conversations": [{"from": speaker, "value": text} for speaker, text in turns],
        "single_pair": True,
    }
