"""Putting yes-or-no claims about single frames to both models."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gpn.lexicon import with_article
from gpn.pretrained.checker import Checker, FrameQuestion, Reply
from gpn.pretrained.phrases import Thing
from gpn.pretrained.prompts import Prompts
from gpn.pretrained.scenes import Scene, read_scenes

_CREDIBLE = 2.0  # the two models' log-odds, summed. Below it, under a third of pairs are good.


class Verifier:
    """For one clip and one version. It remembers its answers."""

    def __init__(self, prompts: Prompts, checker: Checker) -> None:
        self.prompts, self._checker = prompts, checker
        self._checked: dict[FrameQuestion, Reply] = {}
        self._believed: dict[FrameQuestion, float] = {}

    def checked(self, asked: Iterable[FrameQuestion]) -> dict[FrameQuestion, Reply]:
        """Return the checker's replies."""
        new = [each for each in asked if each not in self._checked]
        self._checked |= self._checker.replies(self.prompts.clip, new)
        return self._checked

    def believed(self, asked: Iterable[FrameQuestion]) -> dict[FrameQuestion, float]:
        """Return the language model's own log-odds of "yes", for each claim."""
        prompts = self.prompts
        if new := [each for each in dict.fromkeys(asked) if each not in self._believed]:
            yes, no = (prompts.answer_tokens(word)[0] for word in ("yes", "no"))
            nodes = [prompts.ask(prompts.frame_view(frame), claim) for frame, claim in new]
            log_probs = prompts.tree.next_token_log_probs(nodes)
            self._believed |= zip(new, (log_probs[:, yes] - log_probs[:, no]).tolist(), strict=True)
        return self._believed

    def is_new(self, scene: Scene, other: Scene, other_frame: int) -> bool:
        """Captions of one unchanged picture may pick different subjects, so look for this one."""
        same_subject = scene.subject.noun == other.subject.noun
        asked = other_frame, _does(scene) if same_subject else _exists(scene.subject)
        return self.checked([asked])[asked].odds < 0

    def scenes_in(self, captions: Sequence[Sequence[str]]) -> list[tuple[int, Scene]]:
        """Read each frame's captions, and strip them of whatever they may have made up."""
        scenes = dict.fromkeys(
            (frame, scene)
            for frame, own in enumerate(captions)
            for caption in own
            for scene in read_scenes(caption)
        )
        asked = [(frame, claim) for frame, scene in scenes for claim in _facts(scene)]
        checked = self.checked(asked)
        believed = self.believed(each for each in asked if checked[each].odds > 0)
        credible = {
            each for each in asked if checked[each].odds + believed.get(each, 0) >= _CREDIBLE
        }
        return [
            (frame, _stripped(scene, {claim for at, claim in credible if at == frame}))
            for frame, scene in scenes
            if (frame, _exists(scene.subject)) in credible
        ]


def _exists(thing: Thing) -> str:
    return f"{thing.be} there {with_article(thing.colored)}?"


def _wears(scene: Scene, garment: Thing) -> str:
    return f"{scene.subject.be} the {scene.subject.noun} wearing {with_article(garment.colored)}?"


def _does(scene: Scene) -> str:
    return f"{scene.subject.be} the {scene.subject.noun} {scene.deed or scene.verb}?"


def _facts(scene: Scene) -> list[str]:
    things = [scene.subject, scene.target, *(thing for _, thing in scene.relations), *scene.others]
    return [
        *(_exists(thing) for thing in things if thing),
        *(_wears(scene, garment) for garment in scene.attire),
        *([_does(scene)] if scene.verb else []),
    ]


def _stripped(scene: Scene, true: set[str]) -> Scene:
    kept = replace(
        scene,
        attire=tuple(garment for garment in scene.attire if _wears(scene, garment) in true),
        relations=tuple(each for each in scene.relations if _exists(each[1]) in true),
        others=tuple(thing for thing in scene.others if _exists(thing) in true),
    )
    if _does(scene) in true and (not scene.target or _exists(scene.target) in true):
        return kept
    around = tuple(thing for _, thing in kept.relations)
    return replace(kept, verb="", target=None, relations=(), others=around + kept.others)
