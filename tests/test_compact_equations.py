"""Each equation of Su et al. (2021), against a value worked out by hand or written out in full."""

import math
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from gpn.compact.design import Design
from gpn.compact.encoder import positions
from gpn.compact.generator import Generator, Outputs
from gpn.compact.losses import answerer_loss, generator_losses
from gpn.compact.tensors import Pairs, Videos
from gpn.compact.vocabulary import END, NO_ANSWER, PAD, Vocabulary
from gpn.options import TrainingOptions

SMALL = Design(width=2, layers=2, heads=1, feed_forward=4)
VOCABULARY = Vocabulary(words=tuple("012ab"), answers=("x", "y"), types=("first", "second"))
# One clip of two frames. The first holds one object of label 0 and three of label 1.
VIDEOS = Videos(torch.tensor([[[1.0, 2], [3, 4]]]), torch.tensor([[[1.0, 3], [0, 0]]]))
CLIP, TYPE = torch.tensor([0]), torch.tensor([1])


def generator(**switches):
    torch.manual_seed(0)
    network = Generator(replace(SMALL, **switches), VOCABULARY, features=2, labels=2).eval()
    encoder = network.encoder
    encoder.frame_projection.weight.data = torch.tensor([[1.0, 1], [0, 2]])
    encoder.frame_projection.bias.data.zero_()
    encoder.object_embeddings.data = torch.tensor([[4.0, 0], [0, 4]])
    encoder.controller.data = torch.tensor([[1.0, 1], [2, -1]])
    return network


def pairs(questions=((3, END),), answer=0, weight=1.0, confirmed=True, wrong=False):
    count = len(questions)
    values = (0, 1, None, answer, weight, confirmed, wrong)
    return Pairs(*(torch.tensor(questions if v is None else [v] * count) for v in values))


@pytest.mark.parametrize(
    ("switches", "fused"),
    [
        # W F = [3, 4], [7, 8].  O = [1, 3], and ones where nothing is found.  E[t] = [2, -1].
        ({}, [[6, -12], [14, -8]]),
        ({"frames": False}, [[2, -3], [2, -1]]),
        ({"objects": False}, [[6, -4], [14, -8]]),
        ({"controller": False}, [[3, 12], [7, 8]]),
    ],
)
def test_fusion_is_the_product_of_frames_objects_and_controller(switches, fused):
    assert generator(**switches).encoder.fuse(VIDEOS, CLIP, TYPE).tolist() == [fused]


def test_positions_are_the_transformers_sinusoids():
    second = [math.sin(1), math.cos(1), math.sin(0.01), math.cos(0.01)]
    assert_close(positions(2, 4, torch.device("cpu")), torch.tensor([[0.0, 1, 0, 1], second]))


def test_the_video_vector_is_an_mlp_of_the_mean_after_self_attention():
    encoder = generator().encoder
    x = torch.tensor([[[6.0, -12], [14, -8]]]) + positions(2, 2, torch.device("cpu"))
    mean = encoder.layers[1](encoder.layers[0](x)).mean(1)
    first, _, second = encoder.summary
    raw = second(first(mean).relu())
    standardised = (raw - raw.mean()) / (raw.var(correction=0) + 1e-5).sqrt()
    assert_close(encoder(VIDEOS, CLIP, TYPE), standardised)


def test_the_decoder_starts_from_the_soft_proposal_and_not_the_true_answer():
    network = generator()
    network.answer_embeddings.data = torch.tensor([[4.0, 0], [0, 8]])
    proposal = torch.tensor([[0.25, 0.75]]).log()
    for answer in (0, 1):
        start = network.start(torch.tensor([[2.0, 3]]), proposal, torch.tensor([answer]), TYPE)
        assert_close(start, torch.tensor([[2.0, 18]]))


def test_the_whole_network_written_out_step_by_step():
    network = generator()
    video = network.encoder(VIDEOS, CLIP, TYPE)
    proposal = network.answer_selector(video)
    hidden = [video * (proposal.softmax(-1) @ network.answer_embeddings)] * 2
    cells, logits = [torch.zeros(1, 2)] * 2, []
    for previous in (PAD, 3, 4):  # each step gets only the previous word and the state
        x = network.decoder.embedding.weight[previous][None]
        for layer, (w_input, w_hidden, b_input, b_hidden) in enumerate(
            network.decoder.lstm.all_weights
        ):
            i, f, g, o = (x @ w_input.T + b_input + hidden[layer] @ w_hidden.T + b_hidden).chunk(
                4, 1
            )
            cells[layer] = f.sigmoid() * cells[layer] + i.sigmoid() * g.tanh()
            x = hidden[layer] = o.sigmoid() * cells[layer].tanh()
        logits.append(network.decoder.output(x))

    outputs = network(VIDEOS, pairs([(3, 4, END, PAD), (3, 3, 3, END)]), None)
    assert_close(outputs.word_logits[:3], torch.cat(logits))
    assert_close(outputs.proposal_logits[:1], proposal)
    assert_close(outputs.sheet_logits[:1], network.pretester(x))  # the last state before padding


def loss_terms(batch, options=None, **switches):
    words = torch.tensor([[0.1, 0.1, 0.1, 0.5, 0.2], [0.1, 0.25, 0.15, 0.3, 0.2]]).log()
    p, s = (torch.tensor([each]).log().requires_grad_() for each in ([0.8, 0.2], [0.5, 0.5]))
    terms = generator_losses(
        Outputs(words, p, s), batch, replace(SMALL, **switches), options or TrainingOptions()
    )
    return {name: term.item() for name, term in terms.items()}, terms, p


QUESTION = -(math.log(0.5) + math.log(0.25)) / 2
KL_P_S = 0.8 * math.log(0.8 / 0.5) + 0.2 * math.log(0.2 / 0.5)
KL_S_P = 0.5 * math.log(0.5 / 0.8) + 0.5 * math.log(0.5 / 0.2)


def test_the_loss_and_its_two_weights():
    values, _, _ = loss_terms(
        pairs(), TrainingOptions(pretester_weight=0.3, consistency_weight=0.7)
    )
    assert values == pytest.approx(
        {
            "question": QUESTION,
            "proposal": -math.log(0.8),
            "pretester": -0.3 * math.log(0.5),
            "consistency": 0.7 * KL_P_S,
        }
    )


def test_the_consistency_term_can_be_reversed_and_can_move_the_proposal():
    assert loss_terms(pairs(), reverse_kl=True)[0]["consistency"] == pytest.approx(0.5 * KL_S_P)
    for detached in (True, False):
        _, terms, proposal = loss_terms(pairs(), detach_proposal=detached)
        terms["consistency"].backward()
        assert (proposal.grad is None) == detached


def test_an_unknown_answer_skips_both_answer_terms():
    values, _, _ = loss_terms(pairs(answer=NO_ANSWER))
    assert (values["proposal"], values["pretester"]) == (0, 0) and values["question"] > 0


def test_a_pseudo_label_counts_less_and_pulls_no_sheet():
    values, _, _ = loss_terms(pairs(weight=0.3, confirmed=False))
    assert values["question"] == pytest.approx(0.3 * QUESTION) and values["consistency"] == 0


def test_questions_only_has_no_answer_in_it():
    video = torch.tensor([[2.0, 3]])
    assert generator(answer_proposal=False).start(video, torch.ones(1, 2), CLIP, TYPE) is video
    assert loss_terms(pairs(), answer_proposal=False)[0] == pytest.approx({"question": QUESTION})


def test_the_answerer_is_drawn_to_right_answers_and_away_from_wrong_ones():
    logits = torch.tensor([[0.8, 0.2]]).log()
    assert answerer_loss(logits, pairs()).item() == pytest.approx(-math.log(0.8))
    wrong = pairs(weight=0.0, confirmed=False, wrong=True)
    assert answerer_loss(logits, wrong).item() == pytest.approx(-math.log(0.2))
