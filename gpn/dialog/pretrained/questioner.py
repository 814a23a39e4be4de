"""Q-BOT: it has two frames and the dialog, and nothing else."""

import random
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from gpn.dialog import moments
from gpn.pretrained.captions import first_clause
from gpn.pretrained.decoding import complete
from gpn.pretrained.decoys import Decoys
from gpn.pretrained.prompts import as_question
from gpn.pretrained.scene_questions import questions_about
from gpn.pretrained.scenes import Scene, read_scenes
from gpn.pretrained.verifying import Verifier
from gpn.question_types import infer_type
from gpn.records import DESCRIBE, ROUNDS, Dialog
from gpn.text import capitalised, content_words, overlap, words

_INTRODUCTION = "These are the first and last frames of a video.\n"
_MOST_CHARACTERS = 300  # of a question or answer in the history
_DRAFTS = 4
_SAME_QUESTION = 0.8
# Its chief business, each with the round by which it is due.
_AGENDA = {
    moments.FIRST_MOMENT: 1,
    moments.MIDDLE: 4,
    moments.LAST_MOMENT: 6,
    moments.ANY_SOUND: 8,
}
_WORTH = ("motion", "location", "object", "number", "spatial", "color", "other")
_IDLE = re.compile(r" wall |^What animal ")  # there may be none; it has been told
_LAST_RESORTS = (
    "Where does the video take place?",
    "Are there any people in the video?",
    moments.ANYTHING_ELSE,
    "Is it indoors or outdoors?",
    "Is it a cartoon or real footage?",
    "Is there any text on the screen?",
    "Are there any animals?",
    "Is it day or night?",
    "What is the main color?",
    "Is it a close-up?",
    "What is in the background?",
)


class Questioner:
    def __init__(self, verifier: Verifier, captions: Sequence[Sequence[str]]) -> None:
        assert verifier.prompts.clip.ends_only
        self._verifier, self._captions = verifier, captions
        self.prompts = verifier.prompts

    def ask(self, dialog: Dialog, *, fine_tuned: bool) -> str | None:
        """Return a question that has not been asked, if it has one left."""
        for questions in [self._own_words, self._planned] if fine_tuned else [self._planned]:
            for question in questions(dialog):
                if not any(_asks_the_same(question, asked) for asked in dialog.asked):
                    return question
        return None

    def describe(self, dialog: Dialog, *, fine_tuned: bool) -> str:
        if fine_tuned:
            model, node = self.prompts.model, self.describing(dialog)
            (text,) = complete(model, self.prompts.tree, [node], stop="\n", max_tokens=80)
            if text and text.strip():
                return text.strip()
        return self._summed_up(dialog)

    def asking(self, dialog: Dialog) -> int:
        return self._after(dialog, "Question:")

    def describing(self, dialog: Dialog) -> int:
        return self.prompts.tree.extend(self._after(dialog, DESCRIBE), self.prompts.model.handover)

    def _after(self, dialog: Dialog, request: str) -> int:
        prompts, pieces = self.prompts, [_INTRODUCTION]
        for turn in dialog.rounds:
            question, answer = turn.question[:_MOST_CHARACTERS], turn.answer[:_MOST_CHARACTERS]
            pieces += ["Question:", f" {as_question(question)}", f"\nAnswer: {answer}\n"]
        tokens = [token for piece in (*pieces, request) for token in prompts.model.tokens(piece)]
        return prompts.tree.extend(prompts.frame_view(0, 1), tokens)

    def _own_words(self, dialog: Dialog) -> Iterator[str]:
        chance = random.Random(f"{self.prompts.clip.key} {len(dialog.asked)}")
        drafts = complete(
            self.prompts.model,
            self.prompts.tree,
            [self.asking(dialog)] * _DRAFTS,
            stop="?\n",
            max_tokens=24,
            chances=[None, *[chance] * (_DRAFTS - 1)],
        )
        for question, mark, _ in ((draft or "").partition("?") for draft in drafts):
            if mark and len(words(question)) > 2:
                yield as_question(question)

    def _planned(self, dialog: Dialog) -> Iterator[str]:
        """Follow up what A-BOT has just said, while getting through the clip in time."""
        last = dialog.rounds[-1] if dialog.rounds else None
        if last and last.question == moments.ANY_SOUND and re.search("speak|talk", last.answer):
            yield moments.SPEECH
        agenda = dict(_AGENDA)
        if sum(turn.answer == moments.NO_CHANGE for turn in dialog.rounds) > 1:
            del agenda[moments.LAST_MOMENT]
        yield from (question for question, due in agenda.items() if len(dialog.rounds) >= due)
        if len(dialog.rounds) == ROUNDS - 1:
            yield moments.ANYTHING_ELSE
        for scene in reversed(self._heard_of(dialog)):
            yield from _follow_ups(scene, dialog)
        for _, scene in self._scenes:
            yield from _follow_ups(scene, dialog)
        people = any(
            each.is_person for each in (*self._heard_of(dialog), *dict(self._scenes).values())
        )
        yield from agenda
        yield from (question for question in _LAST_RESORTS if not (people and "people" in question))

    def _heard_of(self, dialog: Dialog) -> list[Scene]:
        told = (turn.answer for turn in dialog.rounds if not moments.is_about_sound(turn.question))
        sentences = (re.sub(r"(?i)^(yes|no)\b\W*", "", answer) for answer in told)
        return [
            scene
            for sentence in sentences
            if re.match(r"(?i)(an?|the|two|three|several) .* (is|are) |[\w ]+ are ", sentence)
            for scene in read_scenes(sentence)
        ]

    def _summed_up(self, dialog: Dialog) -> str:
        """Put what it saw and was told in order, which can make nothing up."""

        def seen(frame: int) -> str:
            own = [scene for at, scene in self._scenes if at == frame]
            best = max(own, key=lambda scene: len(scene.deed), default=None)
            return best.told if best else first_clause(self._captions[frame])

        told = [
            turn.answer.rstrip(".")
            for turn in dialog.rounds
            if moments.frame_named_by(turn.question) is not None
            and turn.answer != moments.NO_CHANGE
        ]
        events: list[str] = []
        for event in filter(None, (seen(0), *told, seen(1))):
            if not any(content_words(event) - {"shown"} <= content_words(e) for e in events):
                events.append(event if event[1:2].isupper() else event[0].lower() + event[1:])
        links = [*("", "Then ", "Next, ", "Later, ")[: max(1, len(events) - 1)], "At the end, "]
        sentences = [f"{link}{event}." for link, event in zip(links, events, strict=False)]
        sentences += [
            f"Someone says {turn.answer}"
            for turn in dialog.rounds
            if turn.question == moments.SPEECH
        ]
        return " ".join(map(capitalised, sentences)) or "Nothing can be made out."

    @cached_property
    def _scenes(self) -> list[tuple[int, Scene]]:
        # A "person" who does nothing is mostly a logo or a hand.
        scenes = self._verifier.scenes_in(self._captions)
        return [(at, scene) for at, scene in scenes if scene.deed or scene.subject.noun != "person"]


def _asks_the_same(one: str, other: str) -> bool:
    """As "What color is the rabbit?" and "What color is the cartoon rabbit on the hill?" do."""
    fewer, more = sorted(map(content_words, (one, other)), key=len)
    narrows = len(fewer) > 1 and fewer <= more and infer_type(one) == infer_type(other)
    return narrows or overlap(one, other) >= _SAME_QUESTION


def _follow_ups(scene: Scene, dialog: Dialog) -> list[str]:
    """Return what the scene leaves open, the kinds that were asked least first."""
    every = list(questions_about(scene, Decoys(), random.Random(0)))
    known = {each.type for each in every if each.stated} | ({"motion"} if scene.deed else set())
    known |= {"location"} if scene.setting else set()
    kinds = [infer_type(question) for question in dialog.asked]
    wanted = [
        each
        for each in every
        if each.type in _WORTH and each.type not in known and not _IDLE.search(each.text)
    ]
    fresh = [each for each in wanted if kinds.count(each.type) < 2]
    fresh.sort(key=lambda each: (kinds.count(each.type), _WORTH.index(each.type)))
    return [each.text for each in fresh]
