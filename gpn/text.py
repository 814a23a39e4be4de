"""Comparing questions and answers by what they say."""

import re
from functools import lru_cache

NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
    )
}
_SPELLINGS = NUMBER_WORDS | {"grey": "gray", "colour": "color", "blond": "blonde"}
_FUNCTION_WORD = re.compile(
    r"a|an|the|is|are|was|were|be|being|it|its|he|she|they|his|her|their|s|of|in|on|at|to|with|and"
    r"|for|from|by|some|this|that|there"
)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


@lru_cache(maxsize=2**16)
def content_words(text: str) -> frozenset[str]:
    """Return the words that carry meaning, without plural endings."""
    spelled = (_SPELLINGS.get(word, word) for word in words(text))
    return frozenset(
        re.sub(r"(?<=\w{3})(?<!s)s$", "", word)
        for word in spelled
        if not _FUNCTION_WORD.fullmatch(word)
    )


def plain_answer(text: str) -> str:
    """Spell an answer the one way that counts for accuracy: "The Dog." is "dog", "two" is "2"."""
    plain = re.sub(r"^(an?|the) ", "", " ".join(text.lower().split()).rstrip(".!"))
    return NUMBER_WORDS.get(plain, plain)


def overlap(first: str, second: str) -> float:
    """Return the F1 of two texts' content words: 1 for the same meaning, 0 for nothing shared."""
    left, right = content_words(first), content_words(second)
    if not left or not right:
        return float(words(first) == words(second))
    return 2 * len(left & right) / (len(left) + len(right))


def same_answer(first: str, second: str) -> bool:
    return overlap(first, second) == 1


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
