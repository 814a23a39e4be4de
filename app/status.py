"""What a project holds."""

from collections import Counter
from typing import Any

from app.project import Project
from db import captions, clips, dialogs, pairs, versions, videos
from db.schema import CURATED

_STATUSES = ("pending", *CURATED, "rejected", "disputed", "superseded", "waiting")
_VIDEO_FIELDS = ("name", "state", "duration", "width", "height", "error", "damaged", "held_out")


def counts(project: Project) -> dict[str, Any]:
    with project.db.read() as connection:
        by_status = dict.fromkeys(_STATUSES, 0) | pairs.counts(connection)
        return {
            "clips": clips.counts(connection),
            "pairs": by_status | {"curated": sum(by_status[name] for name in CURATED)},
            "dialogs": dialogs.counts(connection),
            "captions": captions.count(connection),
            "backbone": project.line.backbone,
            "live_version": versions.live(connection, project.line).number,
        }


def status(project: Project) -> dict[str, Any]:
    with project.db.read() as connection:
        rows = videos.all_finished(connection)
    listed = [{name: getattr(row, name) for name in _VIDEO_FIELDS} for row in rows]
    return {"project": str(project.folder), **counts(project), "videos": listed}


def trouble(video: dict[str, Any]) -> str | None:
    note = video["error"] or (video["damaged"] and "Damaged; the part that plays is used.")
    return f"{video['name']}: {note}" if note else None


def describe(facts: dict[str, Any]) -> str:
    def listed(numbers: dict[str, int]) -> str:
        return ", ".join(f"{n:,} {name}" for name, n in numbers.items() if n) or "none"

    return "\n".join(
        [
            f"Project: {facts['project']}",
            f"Videos: {listed(Counter(video['state'] for video in facts['videos']))}",
            f"Clips: {listed(facts['clips'])}",
            f"Pairs: {listed(facts['pairs'])}",
            f"Dialogs: {listed(facts['dialogs'])}",
            f"Live version: {facts['live_version']}, {facts['backbone']}",
            *filter(None, map(trouble, facts["videos"])),
        ]
    )
