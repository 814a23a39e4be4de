"""A baseline with no video: T5 writes a question from a caption, an answer and a type."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

import torch
from more_itertools import sliced
from torch import Tensor
from torch.nn import Parameter

from gpn.backbone import Recipe
from gpn.device import Device
from gpn.evaluation.metrics import question_scores, variety
from gpn.evaluation.protocol import by_clip_and_type
from gpn.experiments.study import Study
from gpn.hub import ModelFiles
from gpn.pretrained.decoding import complete
from gpn.pretrained.language_model import LanguageModel
from gpn.records import Clip, Pair
from gpn.text import content_words

_TRAINING_CLIPS = 200  # a machine caption costs half a second on a CPU
_STEPS = 300
_BATCH = 16
_CLIPS_PER_CAPTION_PASS = 8


def caption_baselines(study: Study, text_model: str) -> Iterator[dict[str, Any]]:
    chosen = random.Random(0).sample(study.train, min(_TRAINING_CLIPS, len(study.train)))
    training = {each.clip: [label.pair for label in each.labels] for each in chosen}
    clips = [*training, *study.test]

    def run(name: str, captions: Mapping[Clip, Sequence[str]]) -> dict[str, Any]:
        def request(clip: Clip, pair: Pair) -> str:
            # Of several captions, the one that the answer is likeliest to have come from.
            asked = content_words(pair.answer)
            caption = max(
                captions.get(clip) or [""], key=lambda text: len(asked & content_words(text))
            )
            return f"type: {pair.type} answer: {pair.answer} caption: {caption}"

        examples = [(request(c, p), p.question) for c, pairs in training.items() for p in pairs]
        steps = min(_STEPS, study.options.compact_steps)
        writer = _Writer(study.models.fetch(text_model), study.models.device, examples, steps)
        study.fit(name, writer)
        groups = by_clip_and_type(study.test)
        written = writer.write([request(clip, pairs[0]) for (clip, _), pairs in groups.items()])
        references = [[pair.question for pair in pairs] for pairs in groups.values()]
        return {**question_scores(written, references), **variety(written), "steps": steps}

    name = "From machine captions"
    yield {"run": name, **study.once(name, lambda: run(name, _machine_captions(study, clips)))}
    if any(clip in study.captions for clip in study.test):
        name = "From captions by people"
        yield {"run": name, **study.once(name, partial(run, name, study.captions))}


def _machine_captions(study: Study, clips: Sequence[Clip]) -> dict[Clip, list[str]]:
    model = cache(study.models.language_model)
    captions: list[str] = []
    for batch in sliced(clips, _CLIPS_PER_CAPTION_PASS):
        study.report("Captioning", len(captions), len(clips))
        captions += study.once(
            f"captions {len(captions)}", partial(lambda some: _captions(model(), some), batch)
        )
    return {clip: [caption] for clip, caption in zip(clips, captions, strict=True)}


@torch.no_grad()
def _captions(model: LanguageModel, clips: Sequence[Clip]) -> list[str]:
    """Caption each clip's middle frame."""
    tree = model.tree()
    request = model.tokens("Describe the image in one short sentence.") + model.handover
    views = [
        model.show(tree, {clip.key: model.embed(clip.read_frames(clip.times(1)))[0]})
        for clip in clips
    ]
    nodes = [tree.extend(view, request) for view in views]
    replies = complete(model, tree, nodes, stop=".\n", max_tokens=24, keep_unfinished=True)
    return [(reply or "").strip().lower() for reply in replies]


class _Writer:
    def __init__(
        self, files: ModelFiles, device: Device, examples: Sequence[tuple[str, str]], steps: int
    ) -> None:
        with files.loading() as transformers:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder)
            # Stays in evaluation mode: one pass over the data needs no dropout.
            self._model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
                files.folder, dtype=torch.float32
            ).to(device.torch_device)
        self._device = device
        self._examples = examples
        self._steps = steps

    def recipe(self) -> Recipe:
        pick = random.Random(0)
        return Recipe([pick.choices(self._examples, k=_BATCH) for _ in range(self._steps)], 5e-4)

    def parameters(self) -> list[Parameter]:
        return list(self._model.parameters())

    def losses(self, batch: Sequence[tuple[str, str]]) -> dict[str, Tensor]:
        requests, questions = zip(*batch, strict=True)
        targets = self._tokens(questions)
        labels = targets.input_ids.masked_fill(targets.attention_mask == 0, -100)
        return {"question": self._model(**self._tokens(requests), labels=labels).loss}

    def write(self, requests: Sequence[str]) -> list[str]:
        written = []
        for some in sliced(requests, 64):
            with self._device.autocast():
                inputs = self._tokens(some)
                output = self._model.generate(**inputs, max_new_tokens=30, do_sample=False)
            written += self._tokenizer.batch_decode(output, skip_special_tokens=True)
        return written

    def _tokens(self, texts: Sequence[str]) -> Any:
        return self._tokenizer(
            list(texts), padding=True, truncation=True, max_length=96, return_tensors="pt"
        ).to(self._device.torch_device)
