"""One-sentence captions of frames, by the model as it was before any fine-tune."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from gpn.pretrained.decoding import complete
from gpn.pretrained.language_model import LanguageModel

# The first adds clothes and surroundings; the second tells best who does what.
_REQUESTS = ("Describe the image in one short sentence.", "Write a short caption.")
_PREAMBLES = ("The", "This", "In", "It")  # "The image shows..."
_MAX_TOKENS = 24  # later clauses are mostly made up


@torch.no_grad()
def write_captions(model: LanguageModel, frames: Sequence[Tensor]) -> list[list[str]]:
    """Caption each embedded frame by itself, in each way."""
    tree = model.tree()
    nodes = [
        tree.extend(model.show(tree, {str(index): frame}), model.tokens(request) + model.handover)
        for index, frame in enumerate(frames)
        for request in _REQUESTS
    ]
    replies = complete(
        model,
        tree,
        nodes,
        stop=".\n",
        max_tokens=_MAX_TOKENS,
        avoid=[_PREAMBLES] * len(nodes),
        keep_unfinished=True,
    )
    captions = (_whole(reply or "") for reply in replies)
    return [[next(captions) for _ in _REQUESTS] for _ in frames]


def _whole(caption: str) -> str:
    """A sentence that was cut off loses its last phrase, which may be half of one."""
    return re.sub(r"(.*)(,| (with|in|on|and|of|an?|the) )[^.]*$", r"\1", caption).strip()


def first_clause(captions: Sequence[str]) -> str:
    """Return the shortest whole opening of a frame's captions, or nothing."""
    bare = (re.sub(r"^An? close-up (shot |view )?of ", "", caption) for caption in captions)
    found = (re.match(r"(?i)((an?|two|three|several) [^\"]+?)(,|\.| with )", each) for each in bare)
    clause = min((each[1] for each in found if each), key=len, default="")
    return clause[:1].lower() + clause[1:]
