"""A project that is ready for a study, with made-up proposals. No model runs."""

import uuid
from collections.abc import Sequence

from sqlalchemy import Connection

from db import campaign, clips, pairs, reviewers, versions
from db.database import Record
from db.versions import Line


def fill(connection: Connection, line: Line, rows: Sequence[Record], pairs_per_clip: int) -> None:
    version = versions.live(connection, line)
    for clip in rows:
        made_up = [
            {
                "key": uuid.uuid4().hex,
                "question": f"Q#{clip.id}: What is person {number} doing in the clip?",
                "answer": "preparing food",
                "type": "motion",
                "start": clip.start,
                "end": clip.end,
                "origin": "gpn:v0",
                "version_id": version.id,
                "signals": {"bias": 1.0},
                "agreement": (clip.id * 37 + number * 11) % 100 / 100,
            }
            for number in range(pairs_per_clip)
        ]
        pairs.replace_proposals(connection, clip, version, made_up)


def open_study(connection: Connection, line: Line, pairs_per_clip: int, **settings: int) -> str:
    """Return the secret of a link to work on every clip."""
    fill(connection, line, clips.usable(connection), pairs_per_clip)
    campaign.change(connection, quota=100_000, **settings)
    return reviewers.add_link(connection, "study", "reviewer", cap=10_000).secret
