"""The QA-Cooperative network, on features that spell out a story's events."""

from dataclasses import replace
from statistics import fmean

import pytest
import torch
from torch.nn.functional import cosine_similarity, one_hot

from benchmarks.stories import SOUNDS, Story
from gpn.dialog.compact.attention import FactorAttention
from gpn.dialog.compact.backbone import CompactDialogBackbone
from gpn.dialog.compact.design import Design
from gpn.dialog.compact.sequences import Masked
from gpn.dialog.compact.tensors import Senses
from gpn.errors import ModelError
from gpn.options import TrainingOptions
from gpn.records import DESCRIBE, Clip, Dialog, Example, Turn
from gpn.training.loop import train
from gpn.video.drawing import COLORS, LANDMARKS, THINGS
from tests.tiny_models import EXACT_CPU

SMALL = Design(width=64, word_width=32, history_width=32, dropout=0)
NAMES = [*THINGS, *COLORS, *LANDMARKS]


def frames(clip):
    scene = Story.random(int(clip.video_key)).scene
    shown = one_hot(
        torch.tensor([NAMES.index(n) for n in (scene.landmark, scene.thing, scene.color)]), 9
    )
    wholes = torch.stack([shown[0], shown.sum(0), shown.sum(0), shown[0]])
    return torch.stack([wholes, wholes / 2], 1)


def sound(clip):
    heard = Story.random(int(clip.video_key)).sound
    return 3 * torch.eye(4)[[SOUNDS.index(heard)] * 2 * bool(heard)]


def example(seed):
    told = Story.random(seed).dialog("")
    rounds = tuple(Turn(turn["question"], turn["answer"], "human") for turn in told["dialog"])
    dialog = Dialog(rounds, Turn(DESCRIBE, told["summary"], "human"), "a caption" * (seed % 2))
    return Example(Clip(str(seed), 0, 1, None), dialogs=(dialog,))


def backbone(senses=Senses("spelled", frames, sound), **switches):  # noqa: B008
    return CompactDialogBackbone(senses, EXACT_CPU, replace(SMALL, **switches))


def untrained(**switches):
    return backbone(**switches).trainee([example(seed) for seed in range(8)], TrainingOptions())


def talks(seeds, given=0):
    return [
        (each.clip, Dialog(each.dialogs[0].rounds[: given % 11], caption=each.dialogs[0].caption))
        for each in map(example, seeds)
    ]


@pytest.fixture(scope="module")
def trained():
    agents = backbone().trainee([example(s) for s in range(48)], TrainingOptions(compact_steps=170))
    list(train(agents, EXACT_CPU))
    return agents


def test_q_bot_names_hidden_events_from_the_words_alone_and_not_without_them(trained):
    def named(channel):
        dialogs = trained.finish(talks(range(100, 140)), channel)
        said = (dialog.description.answer for dialog in dialogs)
        return fmean(Story.random(s).named_in(text)["seen"] for s, text in enumerate(said, 100))

    assert named("words") >= 0.8 and named(None) <= 0.25


def test_no_question_is_asked_twice_or_after_its_rejection(trained):
    ((clip, _),) = talks([100])
    (free,) = trained.converse({clip: Dialog()}, 10).values()
    (barred,) = trained.converse({clip: Dialog(rejected=free.asked[:1])}, 10).values()
    assert len(set(free.asked)) == 10 and len(set(barred.asked)) == 11


def test_round_by_round_gives_the_same_dialog_and_so_does_a_saved_version(trained, tmp_path):
    trained.save(tmp_path)
    loaded, dialogs = backbone().load(tmp_path), dict(talks([101]))
    for _ in range(11):
        assert not any(dialog.description for dialog in dialogs.values())
        dialogs = loaded.converse(dialogs, 1)
    assert dialogs == trained.converse(dict(talks([101])), 10)
    with pytest.raises(ModelError, match="Roll back"):
        backbone(Senses("others", frames, sound)).load(tmp_path)


@pytest.mark.parametrize("channel", ["words", "states"])
def test_a_result_does_not_depend_on_its_neighbours_in_the_batch(trained, channel):
    mixed = [talk for seed in range(100, 104) for talk in talks([seed], given=3 * seed)]
    assert trained.finish(mixed, channel) == [trained.finish([each], channel)[0] for each in mixed]


def test_only_the_end_frames_and_the_words_reach_q_bot():
    agents = untrained()
    batch = agents.batch([(each.clip, each.dialogs[0]) for each in map(example, range(4))])
    for hidden in (batch.frames, batch.sound.values):
        hidden.requires_grad_()
    network, given = agents.network.eval(), torch.zeros(4, dtype=torch.long)
    played = network.play(network.see(batch), batch, given, "words", rounds=10, forced=True)
    sum(part.square().sum() for part in (*played.describing, *played.question_outputs)).backward()
    assert batch.frames.grad.abs().sum((0, 2, 3)).bool().tolist() == [True, False, False, True]
    assert batch.sound.values.grad is None
    assert all(weight.grad is None for weight in network.answerer.parameters())


@pytest.mark.parametrize("dialog_weight", [0, 1])
def test_the_description_teaches_a_bot_and_the_dialog_loss_teaches_its_words(dialog_weight):
    agents = untrained(dialog_weight=dialog_weight, words_weight=0)
    sum(agents.losses([(e.clip, e.dialogs[0]) for e in map(example, range(8))]).values()).backward()
    answerer = agents.network.answerer
    assert answerer.ears.weight.grad.any() and answerer.eyes[1].weight.grad.any()
    for decoder in (answerer.answering, agents.network.questioner.asking):
        assert decoder.head[2].weight.grad.any() == dialog_weight


@pytest.mark.parametrize("channel", ["words", "states"])
@pytest.mark.parametrize("full_update", [True, False])
def test_the_tenth_round_reaches_the_description_and_its_state_only_by_a_full_update(
    channel, full_update
):
    agents, told = untrained(full_update=full_update), example(0)
    rounds = told.dialogs[0].rounds
    batch = agents.batch([(told.clip, Dialog((*rounds[:9], last))) for last in rounds[:2]])
    network, given = agents.network.eval(), torch.tensor([3, 3])
    start = network.play(
        network.see(batch), batch, given, channel, rounds=10, forced=True
    ).describing
    assert not torch.allclose(*start.context, atol=1e-6)
    assert torch.allclose(*start.hidden, atol=1e-6) != full_update


@pytest.mark.parametrize(
    "switch",
    [
        {"attention": "intra-modal"},
        {"attention": "none"},
        {"initial_states": False},
        {"caption": False},
        {"audio": False},
        {"answerer_history": False},
        {"copying": False},
    ],
    ids=str,
)
def test_each_ablation_changes_what_is_computed(switch):
    full, ablated = untrained(), untrained(**switch)
    ablated.network.load_state_dict(full.network.state_dict(), strict=False)
    told = next(each for each in map(example, range(1, 40, 2)) if len(sound(each.clip)))
    values = [agents.log_likelihoods(told.clip, told.dialogs[0]) for agents in (full, ablated)]
    assert values[0] != values[1] and len(values[0]) == 11


def test_the_attention_equals_its_definition_by_cosine_matrices():
    torch.manual_seed(0)
    attention = FactorAttention(inputs=2, width=6, history_width=4).eval()
    attention.beta.data.normal_()
    elements = [torch.randn(3, 6), torch.randn(2, 6), torch.randn(4, 4)]
    prior = torch.tensor([0.0, 1.0])

    def mapped(source, slot):
        return attention.maps[source](elements[source]).view(-1, 4, 6)[:, slot]

    expected = []
    for i, own in enumerate(elements):
        scores = attention.alpha[i] * attention.unary[i](own)[:, 0] + (prior if i == 1 else 0)
        for j in range(3):
            cosines = cosine_similarity(mapped(i, j)[:, None], mapped(j, 3 if i == j else i), -1)
            scores = scores + attention.beta[i, j] * cosines.mean(1)
        expected.append(scores.softmax(0) @ own)

    padded = [
        Masked(torch.cat([own, own[:1] + 9])[None], (torch.arange(len(own) + 1) < len(own))[None])
        for own in elements
    ]
    inputs, history = attention(attention.fix(padded[:2], torch.tensor([[0.0, 1, 0]])), padded[2])
    torch.testing.assert_close([*inputs[0], history[0]], expected)
