"""From the model's reply to an answer as a project writes it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gpn.text import NUMBER_WORDS

_RESTATED_SUBJECT = re.compile(r"^(he|she|it|they|the \w+( \w+)?) (is|are) ", re.IGNORECASE)


@dataclass(frozen=True)
class AnswerStyle:
    """The model always replies like "Red.", so a fine-tune notes these habits apart from it."""

    capital: bool = False
    full_stop: bool = False
    sentences: bool = False  # "She is dancing"
    number_words: bool = False

    @classmethod
    def of(cls, answers: Sequence[str]) -> "AnswerStyle":
        def mostly(marks: Sequence[bool]) -> bool:
            return sum(marks) > len(marks) / 2

        plain = [answer.lower().rstrip(".") for answer in answers]
        return cls(
            capital=mostly([answer[0].isupper() for answer in answers if answer[0].isalpha()]),
            full_stop=mostly([answer.endswith(".") for answer in answers]),
            sentences=sum(bool(_RESTATED_SUBJECT.match(each)) for each in plain) > len(plain) / 20,
            number_words=mostly(
                [each in NUMBER_WORDS for each in plain if each in NUMBER_WORDS or each.isdigit()]
            ),
        )

    def answer(self, reply: str) -> str:
        """By default, turn "She is dancing." into "dancing", and "Two." into "2"."""
        text = reply.strip().rstrip(". ")
        if not self.sentences:
            text = _RESTATED_SUBJECT.sub("", text)
        if not self.number_words:
            text = NUMBER_WORDS.get(text.lower(), text)
        if not text[1:2].isupper():  # "TV" stays
            text = (text[:1].upper() if self.capital else text[:1].lower()) + text[1:]
        return text + "." * (self.full_stop and bool(text))
