from dataclasses import replace

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.random_models import TINY, drawn_example, tokenizer
from gpn.device import Device
from gpn.errors import ModelError
from gpn.options import TrainingOptions
from gpn.pretrained.prompts import Prompts
from gpn.pretrained.token_tree import ROOT
from gpn.records import Clip, Example, Label, Pair
from gpn.training.loop import train
from tests.tiny_models import EXACT_CPU, backbone_of

EXAMPLE = drawn_example(0)
CLIP = EXAMPLE.clip
PAIRS = [label.pair for label in EXAMPLE.labels]
WEATHER = Pair("What kind of weather is it?", "sunny", "other")
FAST = TrainingOptions(learning_rate=0.01)


@pytest.fixture
def backbone(tiny_models, tmp_path):
    return backbone_of(tiny_models.model, tmp_path)


@pytest.fixture(scope="module")
def model(tiny_models, tmp_path_factory):
    return backbone_of(tiny_models.model, tmp_path_factory.mktemp("features")).model


@pytest.fixture(scope="module")
def stock_model(tiny_models):
    return transformers.AutoModelForImageTextToText.from_pretrained(tiny_models.model)


def drafted(network, clip):
    return network.propose([clip])[clip]


def sheets(network, clip, pairs):
    return network.pretest({clip: pairs})[clip]


def labelled(pair, source, seeds=range(4)):
    return [Example(drawn_example(seed).clip, (Label(pair, source),)) for seed in seeds]


@given(st.lists(st.lists(st.integers(10, 13), min_size=1, max_size=6), min_size=1, max_size=5))
def test_each_branch_of_a_tree_equals_the_model_run_on_it_alone(model, stock_model, branches):
    tree = model.tree()
    for branch in branches:  # one at a time, so that the cache is used too
        together = tree.next_token_log_probs([tree.extend(ROOT, branch)])[0]
        alone = stock_model(input_ids=torch.tensor([branch])).logits[0, -1].log_softmax(-1)
        torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)


def test_a_tree_of_many_blocks_computed_at_once_equals_its_branches(model, stock_model):
    branches = torch.randint(10, 13, (9, 40), generator=torch.Generator().manual_seed(0))
    tree, tips = model.tree(), [ROOT] * len(branches)
    for part in branches.split(10, 1):  # so that the branches' nodes are interleaved
        tips = [tree.extend(tip, own.tolist()) for tip, own in zip(tips, part, strict=True)]
    alone = stock_model(input_ids=branches).logits[:, -1].log_softmax(-1)
    torch.testing.assert_close(tree.next_token_log_probs(tips), alone, atol=1e-4, rtol=1e-4)


def test_cached_frames_give_what_the_stock_processor_and_model_give(model, stock_model):
    prompts = Prompts(model, model.tree(), CLIP)
    ours = prompts.tree.next_token_log_probs([prompts.ask(prompts.pretester_view(None), "Why?")])
    content = [{"type": "image"}] * 2 + [
        {"type": "text", "text": " Why?\nGive a very brief answer."}
    ]
    inputs = model.processor(
        text=model.processor.apply_chat_template([{"role": "user", "content": content}]),
        images=CLIP.read_frames([0.3, 0.7]),
        do_image_splitting=False,
        return_tensors="pt",
    )
    stock = stock_model(**inputs).logits[:, -1].log_softmax(-1)
    torch.testing.assert_close(ours, stock, atol=1e-4, rtol=1e-4)


def test_bfloat16_kernels_agree_with_float32(tiny_models, backbone, tmp_path):
    half = backbone_of(
        tiny_models.model, tmp_path / "half", replace(EXACT_CPU, dtype=torch.bfloat16)
    )
    exact = backbone.load(None).log_likelihoods(CLIP, PAIRS)
    checks = [sheets(each.load(None), CLIP, PAIRS)[0].checks for each in (half, backbone)]
    assert checks[0]["answer_checked"] == pytest.approx(checks[1]["answer_checked"], abs=0.05)
    assert half.load(None).log_likelihoods(CLIP, PAIRS) == pytest.approx(exact, abs=0.05)


def test_the_checker_gives_what_stock_blip_gives(backbone, tiny_models):
    questions = ["is there a car?", "is the ball behind a house?"]
    processor = transformers.AutoProcessor.from_pretrained(tiny_models.checking_model)
    stock = transformers.BlipForQuestionAnswering.from_pretrained(tiny_models.checking_model)
    yes, no = (processor.tokenizer.encode(word)[0] for word in ("yes", "no"))
    for frame in (0, 4, 0):  # the second time, from its cached keys and values
        replies = backbone.checker.replies(CLIP, [(frame, each) for each in questions])
        for question in questions:
            inputs = processor(
                CLIP.read_frames(CLIP.times(5))[frame], question, return_tensors="pt"
            )
            how = {"max_new_tokens": 1, "output_logits": True, "return_dict_in_generate": True}
            logits = stock.generate(**inputs, **how).logits[0][0]
            assert replies[frame, question].odds == pytest.approx(
                float(logits[yes] - logits[no]), abs=1e-5
            )


def test_the_generator_writes_across_the_types(backbone):
    drafts = drafted(backbone.load(None), CLIP)
    assert WEATHER in drafts and len({pair.type for pair in drafts}) >= 7


def test_the_pretester_sees_neither_the_proposal_nor_other_pairs(backbone):
    network = backbone.load(None)
    (right,) = sheets(network, CLIP, [WEATHER])
    *_, wrong, crowded = sheets(network, CLIP, [*PAIRS, replace(WEATHER, answer="grass"), WEATHER])
    assert right.answer == wrong.answer == "sunny"
    assert wrong.proposal_log_prob < right.proposal_log_prob - 2
    assert crowded.proposal_log_prob == pytest.approx(right.proposal_log_prob, abs=1e-4)


def test_the_pretester_reads_other_frames_than_the_generator(backbone):
    def blanked(name, indexes):
        def read(times):
            return [p * (i not in indexes) for i, p in enumerate(CLIP.read_frames(times))]

        return Clip(name, 0, 1, read)

    network = backbone.load(None)
    whole, without_odd, without_even = (
        [sheet.proposal_log_prob for sheet in sheets(network, clip, PAIRS)]
        for clip in (CLIP, blanked("a", (0, 2, 4)), blanked("b", (1, 3)))
    )
    assert without_odd == whole != without_even


def test_frames_are_encoded_once_and_a_damaged_cache_is_made_again(tiny_models, tmp_path):
    reads = []
    clip = replace(CLIP, read_frames=lambda times: reads.append(times) or CLIP.read_frames(times))
    for _ in range(2):
        backbone_of(tiny_models.model, tmp_path).captions(clip)
    assert len(reads) == 1
    for path in tmp_path.rglob("*.safetensors"):
        path.write_bytes(b"damaged")
    assert WEATHER in drafted(backbone_of(tiny_models.model, tmp_path).load(None), clip)


def test_text_that_spells_a_control_token_stays_text(model):
    assert not set(model.tokens("<image> <end_of_utterance>")) & model.end_tokens


def test_each_kind_of_label_feeds_its_own_terms(backbone):
    trainee = backbone.trainee([], TrainingOptions())

    def terms(source):
        losses = trainee.losses(labelled(PAIRS[0], source, [0]))
        return {name: value.item() for name, value in losses.items()}

    human, pseudo, wrong = terms("human"), terms("pseudo"), terms("wrong")
    assert terms("accepted") == human and min(human.values()) > 0
    assert pseudo == pytest.approx({n: 0.3 * v for n, v in human.items()} | {"consistency": 0})
    chance = torch.tensor(sheets(trainee, CLIP, PAIRS[:1])[0].proposal_log_prob).exp()
    avoided = -0.5 * torch.log(1 - chance).item()
    assert wrong == pytest.approx(dict.fromkeys(human, 0) | {"pretester": avoided}, abs=1e-4)


def test_a_wrong_answer_becomes_less_likely(backbone):
    trainee = backbone.trainee(labelled(WEATHER, "wrong"), FAST)
    before = sheets(trainee, CLIP, [WEATHER])[0].proposal_log_prob
    list(train(trainee, EXACT_CPU))
    assert sheets(trainee, CLIP, [WEATHER])[0].proposal_log_prob < before - 1


def test_a_trainee_learns_while_the_live_version_is_untouched(backbone, tmp_path):
    edited = replace(WEATHER, answer="grass")
    live, trainee = (
        backbone.load(None),
        backbone.trainee(labelled(edited, "human", range(1, 9)), FAST),
    )
    drafts = drafted(live, CLIP)
    for step in train(trainee, EXACT_CPU):
        if step.number % 10 == 0:
            assert drafted(live, CLIP) == drafts
    assert edited in drafted(trainee, CLIP)

    trainee.save(tmp_path / "v1")
    learned = trainee.log_likelihoods(CLIP, PAIRS)
    assert backbone.load(tmp_path / "v1").log_likelihoods(CLIP, PAIRS) == pytest.approx(learned)
    assert backbone.trainee([], FAST).log_likelihoods(CLIP, PAIRS) == live.log_likelihoods(
        CLIP, PAIRS
    )


def test_resuming_gives_the_weights_of_an_unbroken_run(backbone, tmp_path, monkeypatch):
    monkeypatch.setattr("gpn.training.loop._CHECKPOINT_SECONDS", -1)
    examples = labelled(replace(WEATHER, answer="grass"), "human")
    unbroken = [step.loss for step in train(backbone.trainee(examples, FAST), EXACT_CPU)]
    for step in train(backbone.trainee(examples, FAST), EXACT_CPU, tmp_path / "checkpoint"):
        if step.number == 5:
            break
    resumed = train(backbone.trainee(examples, FAST), EXACT_CPU, tmp_path / "checkpoint")
    assert [step.loss for step in resumed] == pytest.approx(unbroken[5:])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_mixed_precision_keeps_float32_adapters_and_learns(tiny_models, tmp_path, dtype):
    device = Device(torch.device("cpu"), dtype, "CPU")
    examples = labelled(replace(WEATHER, answer="grass"), "human")
    trainee = backbone_of(tiny_models.model, tmp_path, device).trainee(examples, FAST)
    steps = list(train(trainee, device))
    assert {parameter.dtype for parameter in trainee.parameters()} == {torch.float32}
    assert steps[-1].loss < steps[0].loss / 2


def test_an_adapter_refuses_another_base_model(backbone, tiny_models, tmp_path):
    backbone.trainee([], FAST).save(tmp_path / "v1")
    untaught = tiny_models.model.replace("taught", "writer")
    with pytest.raises(ModelError, match="was trained on"):
        backbone_of(untaught, tmp_path).load(tmp_path / "v1")


def test_a_model_of_another_family_runs_and_trains(tiny_models, tmp_path):
    template = "USER: <image>\n{{ messages[0].content[1].text }} ASSISTANT:"
    transformers.LlavaProcessor(
        transformers.CLIPImageProcessor(size=32, crop_size=32),
        tokenizer(),
        patch_size=16,
        num_additional_image_tokens=1,
        vision_feature_select_strategy="default",
        chat_template=template,
    ).save_pretrained(tmp_path / "llava")
    config = transformers.LlavaConfig(
        text_config={"model_type": "qwen2", "vocab_size": TINY.vocabulary, **TINY.decoder},
        vision_config={"image_size": 32, "patch_size": 16, **TINY.encoder},
        image_token_index=3,
    )
    transformers.LlavaForConditionalGeneration(config).save_pretrained(tmp_path / "llava")
    backbone = backbone_of(tmp_path / "llava", tmp_path, matcher_folder=tiny_models.ranking_model)
    trainee = backbone.trainee(labelled(WEATHER, "human"), FAST)
    before = sheets(trainee, CLIP, [WEATHER])[0].proposal_log_prob
    list(train(trainee, EXACT_CPU))
    assert sheets(trainee, CLIP, [WEATHER])[0].proposal_log_prob > before + 1
