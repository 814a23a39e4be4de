"""Faults in a drafted pair that show without looking at the video."""

import re
from collections import Counter
from functools import lru_cache

from gpn.records import Pair
from gpn.text import content_words, overlap, words

# The models see pictures only, and must not put names to faces.
_UNSEEABLE = re.compile(
    r"\b(names?|named|called|actor|actress|music|song|sounds?|say|says|saying|said|language"
    r"|feel|feeling|think|thinking|company|brand|purpose)\b"
)
_EMPTY_ANSWER = re.compile(
    r"\b(nothing|none|unknown|unanswerable|unclear|not|cannot|something|objects?|image|video)\b"
)
_COLOR = re.compile(
    r"\b(black|white|gr[ae]y|silver|gold|golden|red|orange|yellow|green|blue|purple|violet|pink"
    r"|brown|beige|tan|blonde?|teal|turquoise|maroon|navy|cream)\b"
)


@lru_cache(maxsize=2**16)  # the compact network drafts the same pair for many clips
def fault(pair: Pair) -> str | None:
    """Return why the pair is not worth a reviewer's time, if it is not."""
    question, answer = " ".join(words(pair.question)), " ".join(words(pair.answer))
    if len(words(question)) < 3 or not answer:
        return "incomplete"
    if _UNSEEABLE.search(question) or question.startswith("who is this"):
        return "not settled by the picture"
    if _EMPTY_ANSWER.search(answer):
        return "empty answer"
    if content_words(answer) <= content_words(question):
        return "the question gives the answer away"
    if re.match(r"what (kind|type) of animal (is|are) the ", question):
        return "the question gives the answer away"
    counts = Counter(words(question))
    if any(counts[word] > 1 for word in content_words(question)):
        return "the question repeats itself"
    if not _fits_type(pair.type, question, answer):
        return "the answer does not fit the question"
    return None


def _fits_type(question_type: str, question: str, answer: str) -> bool:
    if question_type == "yes_no":
        return answer in ("yes", "no") and " or " not in question
    if question_type == "number":
        return bool(re.search(r"\b[1-9]\d*\b", answer))
    if question_type == "color":
        return bool(_COLOR.search(answer))
    only_color = not content_words(_COLOR.sub("", answer)) and answer != "orange"
    return answer not in ("yes", "no") and not (only_color and "kind of" in question)


def repeats(first: Pair, second: Pair) -> bool:
    """Say whether two pairs of one clip ask for the same fact."""
    if first.span == second.span and overlap(first.question, second.question) >= 0.85:
        return True
    closed = ("yes_no", "number", "color")  # equal answers here are chance
    if first.type in closed or second.type in closed:
        return False
    return overlap(first.answer, second.answer) >= 0.65
