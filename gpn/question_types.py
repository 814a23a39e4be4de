"""The question types, and how to tell one from a question's words."""

import re

from gpn.text import words

TYPES = (
    "motion",
    "spatial",
    "temporal",
    "yes_no",
    "color",
    "object",
    "location",
    "number",
    "other",
)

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
