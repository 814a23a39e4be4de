"""Faults in a drafted pair that show without looking at the video."""

import re
from functools import lru_cache

from gpn.lexicon import COLOR
from gpn.question_types import TYPES
from gpn.records import Pair
from gpn.text import content_words, overlap, words

_IDENTITY = re.compile(
    r"^who (is|are) (this|that|these|he|she|they|the)\b(?! \w+ (\w+ ){0,4}\w+ing (to|with|at|for)$)"
    r"|\b(names? of the (man|woman|person|people|boy|girl|singer|player|host|speaker)s?"
    r"|(his|her|their|s) names?|actor|actress|celebrity)\b"
)
# The models see pictures only. An owner's own types may know better.
_UNSEEABLE = re.compile(
    r"\b(names?|named|called|music|song|sounds?|say|says|saying|said|language"
    r"|feel|feeling|think|thinking|company|brand|purpose)\b"
)
_EMPTY_ANSWER = re.compile(
    r"\b(nothing|none|unknown|unanswerable|unclear|not|cannot|something|objects?|image"
    r"|video(?! game)|background)\b"
)
_CLOSED = ("yes_no", "number", "color")


@lru_cache(maxsize=2**16)  # the compact network drafts the same pair for many clips
def fault(pair: Pair) -> str | None:
    """Return why the pair is not worth a reviewer's time, if it is not."""
    question, answer = " ".join(words(pair.question)), " ".join(words(pair.answer))
    if len(words(question)) < 3 or not answer:
        return "incomplete"
    if _IDENTITY.search(question):
        return "asks who someone is"
    if pair.type in TYPES and _UNSEEABLE.search(question):
        return "not settled by the picture"
    if _EMPTY_ANSWER.search(answer) and not re.match(r"(yes|no)\b", answer):
        return "empty answer"
    if content_words(answer) <= content_words(question):
        return "the question gives the answer away"
    if re.match(r"what (kind|type) of animal (is|are) the ", question):
        return "the question gives the answer away"
    *earlier, last = words(question)
    if last in earlier and content_words(last):
        return "the question repeats itself"
    if pair.type in TYPES and not _fits_type(pair.type, question, answer):
        return "the answer does not fit the question"
    return None


def _fits_type(question_type: str, question: str, answer: str) -> bool:
    if question_type == "yes_no":
        return words(answer)[0] in ("yes", "no") and " or " not in question
    if question_type == "number":
        return any(re.fullmatch(r"[1-9]\d*", word) for word in content_words(answer))
    if question_type == "color":
        return bool(COLOR.search(answer))
    if question_type == "location" and re.match(r"(?!\w*(build|park|liv|din|box))\w+ing\b", answer):
        return False  # "Where is he?" "Cooking"
    only_color = not content_words(COLOR.sub("", answer)) and answer != "orange"
    return answer not in ("yes", "no") and not only_color


def repeats(first: Pair, second: Pair) -> bool:
    """Say whether two pairs of one clip ask for the same fact."""
    alike = overlap(first.question, second.question)
    if alike == 1 or (first.span == second.span and alike >= 0.85 and first.type == second.type):
        return True
    if first.type == second.type == "temporal" and _mirrors(first, second):
        return True
    if first.type not in _CLOSED and second.type not in _CLOSED:
        one, other = content_words(first.answer), content_words(second.answer)
        same_kind = first.type == second.type and bool(one & other) and alike >= 0.5
        return same_kind or overlap(first.answer, second.answer) >= 0.65
    if first.type == second.type:  # equal answers here may be chance
        return first.answer == second.answer and _topic(first) == _topic(second)
    return _restates(first, second) or _restates(second, first)


def _mirrors(first: Pair, second: Pair) -> bool:
    """As "What comes before the dog?" "A cat" and "What comes after the cat?" "A dog" do."""
    ways = ((first, second), (second, first))
    return all(content_words(one.answer) & content_words(other.question) for one, other in ways)


def _topic(pair: Pair) -> frozenset[str]:
    """Return the one word that says what a closed question is about."""
    if pair.type == "yes_no":
        return content_words(words(re.sub(r" in the (shot|video)\b.*", "", pair.question))[-1])
    head = re.sub(
        r"(?i)^(what colou?r \w+|how many) | (worn|that|of|behind|are|is)\b.*", "", pair.question
    )
    return content_words("".join(words(head)[-1:]))


def _restates(closed: Pair, other: Pair) -> bool:
    """As "Is he holding a cup?" and "What color is the cup?" do the answer "a red cup"."""
    said = content_words(other.answer)
    if closed.type == "yes_no":
        return closed.answer.lower().startswith("yes") and bool(_topic(closed) & said)
    return closed.type == "color" and _topic(closed) | content_words(closed.answer) <= said
