"""Models of the default architectures with random weights, made with no network."""

from dataclasses import dataclass
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from gpn.options import ModelOptions
from gpn.records import Clip, Example, Label, Pair
from gpn.video.drawing import Scene

_CONTROL = ["<pad>", "<|im_start|>", "<end_of_utterance>", "<image>"]
_IMAGE_MARKS = ["<fake_token_around_image>", "<global-img>", "<video>"]
_CHAT = (
    "<|im_start|>User:{% for part in messages[0].content %}"
    "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}"
    "<end_of_utterance>\nAssistant:"
)


@dataclass(frozen=True)
class Size:
    vocabulary: int
    decoder: dict[str, int]
    encoder: dict[str, int]  # of every vision tower, and of SigLIP's and BLIP's text
    frame_pixels: int
    pixel_shuffle: int
    matcher_pixels: int
    checker_pixels: int
    ears: tuple[int, int, int, int]  # Whisper's width, inner width, layers and heads


def _layers(width: int, inner: int, count: int, heads: int) -> dict[str, int]:
    names = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
    return dict(zip(names, (width, inner, count, heads), strict=True))


REAL = Size(
    49_280,
    _layers(960, 2560, 32, 15) | {"num_key_value_heads": 5},
    _layers(768, 3072, 12, 12),
    512,
    4,
    224,
    384,
    (512, 2048, 6, 8),
)
TINY = Size(
    640,
    _layers(64, 128, 2, 4) | {"num_key_value_heads": 2},
    _layers(32, 64, 1, 2),
    64,
    2,
    32,
    32,
    (16, 32, 1, 2),
)


def true_pairs(scene: Scene) -> list[Pair]:
    thing = scene.thing
    return [
        Pair(f"What color is the {thing}?", scene.color, "color"),
        Pair(f"How many {thing}s are there?", str(scene.count), "number"),
        Pair(f"What is behind the {thing}?", f"a {scene.landmark}", "spatial"),
        Pair("Is there a house?", "yes" if scene.landmark == "house" else "no", "yes_no"),
        Pair(f"Where is the {thing}?", "outdoors", "location"),
        Pair("What kind of weather is it?", "sunny", "other"),
        Pair("What is on the ground?", "grass", "object"),
        Pair(f"What is happening to the {thing}?", f"it moves {scene.direction}", "motion"),
    ]


def drawn_example(seed: int) -> Example:
    scene = Scene.random(seed)
    clip = Clip(f"drawn{seed}", 0, 1, lambda times: [scene.picture(time) for time in times])
    return Example(clip, tuple(Label(pair, "human") for pair in true_pairs(scene)))


def tokenizer(**extras: object) -> transformers.PreTrainedTokenizerFast:
    """Byte-level, so it spells anything, with whole words for what is said of drawn scenes."""
    pairs = [pair for seed in range(40) for pair in true_pairs(Scene.random(seed))]
    text = [
        f"User:{pair.type.capitalize()} question: {pair.question}\nGive a very brief answer."
        f"\nAssistant: {pair.answer.capitalize()}."
        for pair in pairs
    ]
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=TINY.vocabulary,
        special_tokens=_CONTROL + _IMAGE_MARKS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    bpe.train_from_iterator(text, trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe, pad_token="<pad>", eos_token="<end_of_utterance>", **extras
    )


def save_random_models(folder: Path, size: Size) -> ModelOptions:
    torch.manual_seed(0)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    writer, matcher, checker, ears = (folder / n for n in ("writer", "matcher", "checker", "ears"))

    frame = {"longest_edge": size.frame_pixels}
    transformers.SmolVLMProcessor(
        transformers.SmolVLMImageProcessor(size=frame, max_image_size=frame),
        tokenizer(),
        transformers.SmolVLMVideoProcessor(),
        image_seq_len=(size.frame_pixels // 16 // size.pixel_shuffle) ** 2,
        chat_template=_CHAT,
    ).save_pretrained(writer)
    config = transformers.SmolVLMConfig(
        text_config={"model_type": "llama", "vocab_size": size.vocabulary, **size.decoder},
        vision_config={"image_size": size.frame_pixels, "patch_size": 16, **size.encoder},
        scale_factor=size.pixel_shuffle,
        image_token_id=_CONTROL.index("<image>"),
        pad_token_id=0,
    )
    transformers.SmolVLMForConditionalGeneration(config).save_pretrained(writer)

    square = {"height": size.matcher_pixels, "width": size.matcher_pixels}
    processor = transformers.SiglipProcessor(
        transformers.SiglipImageProcessor(size=square), tokenizer()
    )
    processor.save_pretrained(matcher)
    ends = {"bos_token_id": 1, "eos_token_id": 2}
    config = transformers.SiglipConfig(
        text_config={"vocab_size": size.vocabulary, **ends, **size.encoder},
        vision_config={"image_size": size.matcher_pixels, "patch_size": 16, **size.encoder},
    )
    transformers.SiglipModel(config).save_pretrained(matcher)

    square = {"height": size.checker_pixels, "width": size.checker_pixels}
    transformers.BlipProcessor(
        transformers.BlipImageProcessor(size=square), tokenizer()
    ).save_pretrained(checker)
    config = transformers.BlipConfig(
        text_config={"vocab_size": size.vocabulary, "sep_token_id": 2, **ends, **size.encoder},
        vision_config={"image_size": size.checker_pixels, "patch_size": 16, **size.encoder},
    )
    transformers.BlipForQuestionAnswering(config).save_pretrained(checker)

    transformers.WhisperProcessor(
        transformers.WhisperFeatureExtractor(), tokenizer()
    ).save_pretrained(ears)
    width, inner, layers, heads = size.ears
    config = transformers.WhisperConfig(
        vocab_size=size.vocabulary,
        d_model=width,
        **{
            f"{half}_{name}": value
            for half in ("encoder", "decoder")
            for name, value in (("ffn_dim", inner), ("layers", layers), ("attention_heads", heads))
        },
        **ends,
        pad_token_id=0,
        decoder_start_token_id=1,
        begin_suppress_tokens=None,
    )
    transformers.WhisperForConditionalGeneration(config).save_pretrained(ears)
    return ModelOptions(str(writer), str(matcher), str(checker), str(ears))
