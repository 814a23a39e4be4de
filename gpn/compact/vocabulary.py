"""Closed sets of words, answers and types, which only ever grow."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from gpn.records import Example
from gpn.text import plain_answer

PAD, END, UNKNOWN = 0, 1, 2  # PAD also starts a question
NO_ANSWER = -1
MAX_WORDS = 30
_MARKS = ("<pad>", "<end>", "<unknown>")
_PAPER_ANSWERS = 1000
_MAX_ANSWERS = 10_000
_MAX_VOCABULARY = 20_000


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+(?:['-]\w+)*", text.lower().replace("\u2019", "'"))


@dataclass(frozen=True)
class Vocabulary:
    words: tuple[str, ...] = _MARKS
    spoken: tuple[str, ...] = _MARKS
    answers: tuple[str, ...] = ()
    types: tuple[str, ...] = ()

    @classmethod
    def of_words(cls, texts: Iterable[str], *, least: int, most: int) -> "Vocabulary":
        said = (word for text in texts for word in tokens(text))
        return cls(words=_grown(_MARKS, said, most, least))

    def grown(self, examples: Sequence[Example], *, keep_rare: bool) -> "Vocabulary":
        """Append what is new, so that every old entry keeps its number."""
        pairs = [
            label.pair for each in examples for label in each.labels if label.source != "wrong"
        ]
        words = (word for pair in pairs for word in tokens(pair.question))
        spoken = (word for e in examples for cue in e.clip.subtitles() for word in tokens(cue.text))
        answers = (plain_answer(pair.answer) for pair in pairs)
        return Vocabulary(
            words=_grown(self.words, words, _MAX_VOCABULARY, least=1 if keep_rare else 2),
            spoken=_grown(self.spoken, spoken, _MAX_VOCABULARY, least=2),
            answers=_grown(self.answers, answers, _MAX_ANSWERS if keep_rare else _PAPER_ANSWERS),
            types=_grown(self.types, (pair.type for pair in pairs), _MAX_VOCABULARY),
        )

    def question_ids(self, question: str) -> list[int]:
        known = self._numbers["words"]
        return [*(known.get(word, UNKNOWN) for word in tokens(question)[:MAX_WORDS]), END]

    def spoken_ids(self, text: str) -> list[int]:
        known = self._numbers["spoken"]
        return [known[word] for word in tokens(text) if word in known]

    def answer_id(self, answer: str) -> int:
        return self._numbers["answers"].get(plain_answer(answer), NO_ANSWER)

    def type_id(self, name: str) -> int:
        return self._numbers["types"].get(name, 0)  # the commonest stands in for an unknown one

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        return {
            name: {entry: number for number, entry in enumerate(getattr(self, name))}
            for name in ("words", "spoken", "answers", "types")
        }


def _grown(
    old: tuple[str, ...], seen: Iterable[str], limit: int, least: int = 1
) -> tuple[str, ...]:
    # The limit is on what is common now, so a full vocabulary still takes in what overtakes it.
    common = (entry for entry, count in Counter(seen).most_common(limit) if count >= least)
    return tuple(dict.fromkeys((*old, *common)))
