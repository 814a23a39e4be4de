"""The questions that are about a moment or the sound, which no single frame answers."""

import re

FIRST_MOMENT = "What happens after the opening?"
MIDDLE = "What happens in the middle of the video?"
LAST_MOMENT = "What happens just before the end?"
ANYTHING_ELSE = "What else is shown?"
ANY_SOUND = "Can you hear anything?"
SPEECH = "What is being said?"
NO_CHANGE = "nothing new"

_FRAMES = {FIRST_MOMENT: 1, MIDDLE: 2, LAST_MOMENT: 3}
_WORDS_FOR_FRAMES = {r"\b(start|begin)": 0, r"\bmiddle\b": 2, r"\b(end|ends|finally)\b": 4}
_SOUND = re.compile(r"\b(hear|heard|sounds?|audio|noises?|says?|said|saying|speaks?|music)\b", re.I)


def frame_named_by(question: str) -> int | None:
    named = (frame for word, frame in _WORDS_FOR_FRAMES.items() if re.search(word, question))
    return _FRAMES.get(question, next(named, None))


def is_narration(question: str) -> bool:
    return question in (*_FRAMES, ANYTHING_ELSE)


def is_about_sound(question: str) -> bool:
    return bool(_SOUND.search(question))
