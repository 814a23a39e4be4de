"""What the generator and the pretester are shown, the same in use and in training."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gpn.feature_cache import FRAMES_PER_CLIP
from gpn.pretrained.answer_style import AnswerStyle
from gpn.pretrained.language_model import LanguageModel
from gpn.pretrained.token_tree import TokenTree
from gpn.question_types import DEFAULT_TYPES, QuestionType
from gpn.records import Clip, Pair, Span
from gpn.text import capitalised

# For whole questions, the two read different frames: agreeing then means more than repeating.
GENERATOR_FRAMES = (0, 2, 4)
PRETESTER_FRAMES = (1, 3)

_ANSWER_REQUEST = "\nGive a very brief answer."


@dataclass(frozen=True)
class Prompts:
    """Grows one clip's prompts in a tree. Each method returns the node reached."""

    model: LanguageModel
    tree: TokenTree
    clip: Clip
    types: Sequence[QuestionType] = DEFAULT_TYPES
    style: AnswerStyle = field(default_factory=AnswerStyle)

    def generator_view(self, span: Span | None) -> int:
        return self._view(GENERATOR_FRAMES, span)

    def pretester_view(self, span: Span | None) -> int:
        return self._view(PRETESTER_FRAMES, span)

    def frame_view(self, *indexes: int) -> int:
        return self._show(indexes)

    def blind_view(self) -> int:
        return self.model.show(self.tree, {})

    def controller(self, question_type: str, span: Span | None) -> int:
        """The question controller: the generator writes the user's turn, after the type's name."""
        request = f"{question_type.replace('_', '/').capitalize()} question"
        own = [each for each in self.types if each.name == question_type and each.examples]
        request += "".join(f" ({each.description})" for each in own if each.description) + ":"
        return self.tree.extend(self.generator_view(span), self.model.tokens(request))

    def question_tokens(self, question: str) -> list[int]:
        return self.model.tokens(f" {as_question(question)}")

    def ask(self, node: int, question: str) -> int:
        request = self.model.tokens(_ANSWER_REQUEST) + self.model.handover
        return self.tree.extend(node, self.question_tokens(question) + request)

    def ask_pretester(self, pair: Pair) -> int:
        return self.ask(self.pretester_view(pair.span), pair.question)

    def answer_tokens(self, answer: str) -> list[int]:
        """Write an answer in the model's own manner, "Red.", so that only its content is judged."""
        return self.model.tokens(f"{self.model.reply_gap}{capitalised(answer).rstrip('.')}.")

    def _view(self, own_frames: tuple[int, ...], span: Span | None) -> int:
        inside = self.clip.frames_within(span, FRAMES_PER_CLIP)
        return self._show([index for index in inside if index in own_frames] or inside)

    def _show(self, frames: Sequence[int]) -> int:
        embedded = self.model.frames.get(self.clip)
        return self.model.show(self.tree, {f"{self.clip.key}:{i}": embedded[i] for i in frames})


def as_question(text: str) -> str:
    return f"{capitalised(text.strip()).rstrip(' ?')}?"
