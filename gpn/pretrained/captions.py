"""One-sentence captions of clips' middle frames."""

from collections.abc import Sequence

import torch

from gpn.pretrained.decoding import complete
from gpn.pretrained.language_model import LanguageModel
from gpn.records import Clip

_REQUEST = "Describe the image in one short sentence."


@torch.no_grad()
def write_captions(model: LanguageModel, clips: Sequence[Clip]) -> list[str]:
    tree = model.tree()
    views = [
        model.show(tree, {clip.key: model.embed(clip.read_frames(clip.times(1)))[0]})
        for clip in clips
    ]
    nodes = [tree.extend(view, model.tokens(_REQUEST) + model.handover) for view in views]
    replies = complete(model, tree, nodes, stop=".\n", max_tokens=24, keep_unfinished=True)
    return [(reply or "").strip().lower() for reply in replies]
