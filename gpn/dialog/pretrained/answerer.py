"""A-BOT: it has the clip's frames, its sound and any caption."""

import re
from collections.abc import Sequence
from functools import cached_property

from gpn.dialog import moments
from gpn.feature_cache import FRAMES_PER_CLIP
from gpn.pretrained.captions import first_clause
from gpn.pretrained.claims import claims_of
from gpn.pretrained.decoding import complete
from gpn.pretrained.scenes import Scene
from gpn.pretrained.verifying import Verifier
from gpn.records import Dialog, Pair
from gpn.text import content_words

_MOST_TOKENS = 32
_MOST_CHARACTERS = 300  # of a note or an earlier round
_MOST_WORDS_QUOTED = 20
_PLAINLY_TRUE = 2.0  # log-odds


class Answerer:
    def __init__(
        self, verifier: Verifier, captions: Sequence[Sequence[str]], speech: str | None
    ) -> None:
        """`speech` is empty for other sound, and None for silence."""
        self._verifier, self._captions, self._speech = verifier, captions, speech
        self.prompts = verifier.prompts

    def answer(self, dialog: Dialog, question: str, *, fine_tuned: bool) -> str:
        if not fine_tuned and moments.is_narration(question):
            return self._narrate(dialog, question)
        if not fine_tuned and moments.is_about_sound(question):
            return self._heard(quote=question != moments.ANY_SOUND)
        (reply,) = complete(
            self.prompts.model,
            self.prompts.tree,
            [self.asked(dialog, question)],
            stop=".\n",
            max_tokens=_MOST_TOKENS,
            keep_unfinished=True,
        )
        return self.prompts.style.answer(reply or "") or "I cannot tell"

    def asked(self, dialog: Dialog, question: str) -> int:
        """Show the frame that the question is about, with notes; return where the answer starts."""
        frame = self._frame_for(dialog, question)
        notes = [dialog.caption, self._captions[frame][-1]]
        if moments.is_about_sound(question):
            notes.append(f"Sound: {self._heard(quote=True)}.")
        notes += [f"{turn.question} {turn.answer}." for turn in dialog.rounds[-1:]]
        text = "".join(f"{note[:_MOST_CHARACTERS]}\n" for note in notes if note)
        node = self.prompts.frame_view(frame)
        return self.prompts.ask(
            self.prompts.tree.extend(node, self.prompts.model.tokens(text)), question
        )

    def _frame_for(self, dialog: Dialog, question: str) -> int:
        if (named := moments.frame_named_by(question)) is not None:
            return named
        # The frame that best shows what the question takes for granted, or asks to exist.
        exists = re.match(r"(?i)(is|are) there ", question)
        claims = [question] if exists else claims_of(Pair(question, "", "other")).premises
        frames = range(FRAMES_PER_CLIP)
        replies = self._verifier.checked((frame, claim) for frame in frames for claim in claims)
        earlier = (moments.frame_named_by(turn.question) for turn in reversed(dialog.rounds))
        focus = next((frame for frame in earlier if frame is not None), FRAMES_PER_CLIP // 2)
        return max(
            frames,
            key=lambda frame: (
                min([_PLAINLY_TRUE, *(replies[frame, claim].odds for claim in claims)]),
                -abs(frame - focus),
            ),
        )

    def _narrate(self, dialog: Dialog, question: str) -> str:
        said = content_words(" ".join(f"{turn.question} {turn.answer}" for turn in dialog.rounds))
        frame = moments.frame_named_by(question)
        scenes = [scene for at, scene in self._scenes if frame in (at, None)]

        def news(scene: Scene) -> tuple[int, bool]:
            return len(content_words(scene.told) - said - {"shown"}), bool(scene.deed)

        if best := max(scenes, key=news, default=None):
            return best.told if news(best)[0] else moments.NO_CHANGE
        plain = first_clause(self._captions[frame]) if frame is not None else ""
        is_new = 2 * len(content_words(plain) - said) > len(content_words(plain))
        return plain if is_new else moments.NO_CHANGE

    def _heard(self, *, quote: bool) -> str:
        if self._speech is None:
            return "no, it is silent"
        if not self._speech:
            return "yes, but no clear words"
        words = self._speech.split()
        cut = "…" * (len(words) > _MOST_WORDS_QUOTED)
        return f'"{" ".join(words[:_MOST_WORDS_QUOTED])}{cut}"' if quote else "yes, someone speaks"

    @cached_property
    def _scenes(self) -> list[tuple[int, Scene]]:
        return self._verifier.scenes_in(self._captions)
