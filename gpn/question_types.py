"""The question types, and how to tell one from a question's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gpn.text import words


@dataclass(frozen=True)
class QuestionType:
    name: str
    description: str
    share: float  # wanted, of all pairs
    examples: tuple[str, ...] = ()  # of questions; the built-in types need none


DEFAULT_TYPES = (
    QuestionType("motion", "what someone or something does", 0.15),
    QuestionType("spatial", "what lies behind, on or beside something", 0.12),
    QuestionType("temporal", "what happens before or after something else", 0.07),
    QuestionType("yes_no", "answered by yes or no", 0.18),
    QuestionType("color", "the colour of something", 0.17),
    QuestionType("object", "which thing is held, worn or used", 0.14),
    QuestionType("location", "in what place something happens", 0.07),
    QuestionType("number", "how many there are", 0.04),
    QuestionType("other", "anything else that can be seen", 0.06),
)
TYPES = tuple(each.name for each in DEFAULT_TYPES)
EASY_TYPES = ("yes_no", "color")


def with_defaults(own: Sequence[QuestionType]) -> tuple[QuestionType, ...]:
    """Return a project's own types, then the other built-in ones, which share what is left."""
    named = {each.name for each in own}
    others = [each for each in DEFAULT_TYPES if each.name not in named]
    left = max(0, round(1 - sum(each.share for each in own), 6))
    scale = left / sum(each.share for each in others) if others else 0
    return (*own, *(replace(each, share=round(each.share * scale, 6)) for each in others))


# The first rule that matches wins.
_RULES = (
    ("yes_no", r"^(is|are|was|were|does|do|did|has|have|had|can|could|will|whether)\b"),
    ("number", r"^how many\b|^what is the number of\b"),
    ("color", r"\bcolou?rs?\b"),
    ("temporal", r"\b(before|after|first|then|at the (start|beginning|end) of the (video|clip))\b"),
    ("location", r"^where\b|\b(what|which) (kind of )?(place|room)\b"),
    (
        "spatial",
        r"^(what|who) (is|are|s) (\w+ing )?(behind|in front of|next to|beside|above|below|under"
        r"|near|between|(on|to|at) the (left|right|back|top))\b",
    ),
    ("motion", r"\bdoing\b|^what (do|does|did)\b.*\bdo\b|^how\b.*\bmov(e|es|ing)\b|\bdirection\b"),
    (
        "object",
        r"^(what|which) (object|animal|tool|instrument|food|vehicle)s?\b|^what (is|are) (on|in) "
        r"|^what\b.*\b(hold|holds|holding|using|use|wearing|wear|carrying|eating|riding)\b",
    ),
)


def infer_type(question: str) -> str:
    plain = " ".join(words(question))
    return next((name for name, rule in _RULES if re.search(rule, plain)), "other")
