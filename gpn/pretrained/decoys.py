"""Things to ask about that should be answered with "no"."""

import random
from collections import deque
from collections.abc import Iterable

from gpn.pretrained.scenes import Scene

_REMEMBERED = 40
_FIRST_DEEDS = (
    *("running on a track", "dancing on a stage", "eating a sandwich", "playing a guitar"),
    *("holding a phone", "reading a book", "standing in a kitchen", "walking on a beach"),
    *("driving a car", "sitting at a desk", "riding a horse", "holding a microphone"),
)
_FIRST_THINGS = ("dog", "bicycle", "guitar", "laptop", "horse", "cake", "car", "bowl", "couch")
_FIRST_GARMENTS = ("hat", "tie", "gloves", "helmet", "scarf", "apron", "jacket", "suit")


class Decoys:
    """They are facts of other clips. From a fixed list, a question would give its "no" away."""

    def __init__(self) -> None:
        self.deeds = deque(_FIRST_DEEDS, _REMEMBERED)
        self.things = deque(_FIRST_THINGS, _REMEMBERED)
        self.garments = deque(_FIRST_GARMENTS, _REMEMBERED)

    def remember(self, scenes: Iterable[Scene]) -> None:
        for scene in scenes:
            of_one_person = scene.is_person and scene.subject.be == "is" and bool(scene.target)
            _add(self.deeds, [scene.deed] if of_one_person else [])
            _add(self.things, [thing.noun for thing in scene.props if thing in scene.others])
            _add(self.garments, [garment.noun for garment in scene.attire[1:]])


def _add(pool: deque[str], facts: Iterable[str]) -> None:
    pool.extend([fact for fact in dict.fromkeys(facts) if fact not in pool])


def pick(pool: deque[str], chance: random.Random) -> list[str]:
    """Two, as one may happen to be true here too."""
    return chance.sample(pool, 2)
