"""What the generator and the pretester are shown, the same in use and in training."""

import re
from dataclasses import dataclass

from gpn.feature_cache import FRAMES_PER_CLIP
from gpn.pretrained.language_model import LanguageModel
from gpn.pretrained.token_tree import TokenTree
from gpn.records import Clip, Span
from gpn.text import NUMBER_WORDS, capitalised

# The two read different frames, so that agreeing means more than repeating.
GENERATOR_FRAMES = (0, 2, 4)
PRETESTER_FRAMES = (1, 3)

_ANSWER_REQUEST = "\nGive a very brief answer."
_RESTATED_SUBJECT = re.compile(r"^(he|she|it|they|the \w+( \w+)?) (is|are) ", re.IGNORECASE)


@dataclass(frozen=True)
class Prompts:
    """Grows one clip's prompts in a tree. Each method returns the node reached."""

    model: LanguageModel
    tree: TokenTree
    clip: Clip

    def generator_view(self, span: Span | None) -> int:
        return self._view(GENERATOR_FRAMES, span)

    def pretester_view(self, span: Span | None) -> int:
        return self._view(PRETESTER_FRAMES, span)

    def blind_view(self) -> int:
        return self.model.show(self.tree, {})

    def controller(self, question_type: str, span: Span | None) -> int:
        """The question controller: the generator writes the user's turn, after the type's name."""
        request = f"{question_type.replace('_', '/').capitalize()} question:"
        return self.tree.extend(self.generator_view(span), self.model.tokens(request))

    def question_tokens(self, question: str) -> list[int]:
        return self.model.tokens(f" {as_question(question)}")

    def ask(self, node: int, question: str) -> int:
        request = self.model.tokens(_ANSWER_REQUEST) + self.model.handover
        return self.tree.extend(node, self.question_tokens(question) + request)

    def answer_tokens(self, answer: str) -> list[int]:
        """Write an answer in the model's own manner, "Red.", so that only its content is judged."""
        return self.model.tokens(f"{self.model.reply_gap}{capitalised(answer).rstrip('.')}.")

    def _view(self, own_frames: tuple[int, ...], span: Span | None) -> int:
        inside = self.clip.frames_within(span, FRAMES_PER_CLIP)
        frames = [index for index in inside if index in own_frames] or inside
        embedded = self.model.frames.get(self.clip)
        return self.model.show(self.tree, {f"{self.clip.key}:{i}": embedded[i] for i in frames})


def as_question(text: str) -> str:
    return f"{capitalised(text.strip()).rstrip(' ?')}?"


def as_answer(reply: str) -> str:
    """Turn "She is dancing." into "dancing", and "Two." into "2"."""
    answer = _RESTATED_SUBJECT.sub("", reply.strip().rstrip(". "))
    if not answer[1:2].isupper():  # "TV" stays
        answer = answer[:1].lower() + answer[1:]
    return NUMBER_WORDS.get(answer, answer)
