"""Contact sheets for judging pairs with no knowledge of what wrote them."""

import json
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from app.records import read_records
from gpn.video.frames import read_frames
from gpn.video.probe import probe

_COLUMNS, _ROWS, _FRAME_WIDTH, _LINE = 4, 3, 340, 26
Item = dict[str, Any]


def run(
    exports: Sequence[Path], videos: Path, out: Path, clips: int, pairs_per_clip: int
) -> dict[str, Any]:
    by_video: dict[str, dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
    for export in exports:
        for _, record, written in read_records(export):
            by_video[record.video][export.stem].append(written | {"source": export.stem})
    shuffler = random.Random(0)
    in_all = sorted(name for name, sources in by_video.items() if len(sources) == len(exports))

    out.mkdir(parents=True, exist_ok=True)
    key: dict[int, Item] = {}
    for sheet, name in enumerate(shuffler.sample(in_all, clips), 1):
        items = [
            item
            for own in by_video[name].values()
            for item in shuffler.sample(_ranked(own), min(pairs_per_clip, len(own)))
        ]
        numbered = dict(enumerate(shuffler.sample(items, len(items)), len(key) + 1))
        lines = [f"{n}. {item['question']}  ->  {item['answer']}" for n, item in numbered.items()]
        _draw(videos / name, lines).save(out / f"sheet-{sheet:03}.png")
        key |= numbered
    (out / "key.json").write_text(json.dumps(key, indent=1), encoding="utf-8")
    return {"sheets": clips, "pairs": len(key)}


def _ranked(items: Sequence[Item]) -> list[Item]:
    best_first = sorted(items, key=lambda item: -(item.get("agreement") or 0))
    return [item | {"rank": rank} for rank, item in enumerate(best_first, 1)]


def _draw(video: Path, lines: Sequence[str]) -> Image.Image:
    count, duration = _COLUMNS * _ROWS, probe(video).stated_seconds
    times = [(index + 0.5) / count * duration for index in range(count)]
    frames = read_frames(video, times, longest_side=_FRAME_WIDTH)
    top = _ROWS * len(frames[0])
    sheet = Image.new("RGB", (_COLUMNS * _FRAME_WIDTH, top + _LINE * (len(lines) + 1)), "white")
    for index, frame in enumerate(frames):
        row, column = divmod(index, _COLUMNS)
        sheet.paste(Image.fromarray(frame), (column * _FRAME_WIDTH, row * len(frame)))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(19)
    for index, line in enumerate(lines):
        pen.text((10, top + 10 + index * _LINE), line, "black", font)
    return sheet
