"""How the owner has set up work by other people. It can change while they work."""

import secrets
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from db import consensus, facts

_GUIDELINES = """\
You will see short videos, each with questions and answers that a computer wrote. Watch the video, \
then judge each pair.

Accept a pair if the question makes sense, the video settles it, and the answer is right.
Edit it if a small change would make it so.
Reject it otherwise.

Some pairs are wrong on purpose, and some have a known answer."""
_CONSENT = """\
Your verdicts, the text that you type, their times and your participant id are stored. The \
verdicts and text may be published in a dataset, without your id. You may stop at any time."""


@dataclass(frozen=True)
class Campaign:
    verdicts_per_pair: int = 1
    quota: int = 120  # pairs, for each study participant
    guidelines: str = _GUIDELINES
    consent: str = _CONSENT
    worker_parameter: str = "PROLIFIC_PID"
    completion_code: str = ""
    return_address: str = "https://app.prolific.com/submissions/complete?cc={code}"
    show_scores: bool = False
    check_share: float = 0.1  # of clips
    blind_share: float = 0.0  # of pairs
    scratch_share: float = 0.0  # of clips


def get(connection: Connection) -> Campaign:
    return Campaign(**facts.get(connection, "campaign") or {})


def change(connection: Connection, **values: Any) -> None:
    old = get(connection)
    new = replace(old, **values)
    new = replace(new, completion_code=new.completion_code or secrets.token_hex(4).upper())
    facts.put(connection, "campaign", vars(new))
    if new.verdicts_per_pair != old.verdicts_per_pair:
        consensus.settle_voted(connection, new.verdicts_per_pair)
