"""Stand-ins for people's dialogs, made from a clip's pairs and captions."""

import random
from collections.abc import Sequence

from gpn.records import DESCRIBE, ROUNDS, Clip, Dialog, Pair, Turn


def assemble(clip: Clip, pairs: Sequence[Pair], captions: Sequence[str]) -> tuple[Dialog, ...]:
    """Return a dialog to be described by each caption. A-BOT is given another of them."""
    chance, texts = random.Random(clip.key), list(dict.fromkeys(captions))
    rounds = list(
        {pair.question: Turn(pair.question, pair.answer, "human") for pair in pairs}.values()
    )
    return tuple(
        Dialog(
            tuple(chance.sample(rounds, min(ROUNDS, len(rounds)))),
            Turn(DESCRIBE, text, "human"),
            caption=texts[index - 1] if len(texts) > 1 else "",
        )
        for index, text in enumerate(texts)
    )
