"""The QA-Cooperative paper's baselines and ablations, from every start round."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from more_itertools import sliced

from gpn.dialog.compact.agents import CompactAgents
from gpn.dialog.compact.design import Design
from gpn.dialog.compact.network import Channel
from gpn.evaluation.metrics import cider_of_each, question_scores, spice
from gpn.experiments.study import Study
from gpn.records import ROUNDS, Clip, Dialog

BASIC, ANSWERER, COOPERATIVE = "Basic baseline", "A-BOT's own description", "Cooperative"
STRONG, NO_CAPTION = "Strong baseline", ", no caption"
_SHUFFLED = "Pairs in another order"
# Half the published widths, and the commonest words.
_SCALED = Design(width=128, word_width=64, history_width=64, most_words=2000)
_RUNS: dict[str, dict[str, Any]] = {
    BASIC: {"training": "basic"},
    ANSWERER: {"training": "answerer"},
    COOPERATIVE: {},
    ANSWERER + NO_CAPTION: {"training": "answerer", "caption": False},
    COOPERATIVE + NO_CAPTION: {"caption": False},
    "No audio": {"audio": False},
    "Separately trained": {"training": "separate"},
    "As published": {"dialog_weight": 0.0, "words_weight": 0.0, "copying": False},
    "Intra-modal attention": {"attention": "intra-modal"},
    "No attention on the history": {"attention": "none"},
    "Partial update": {"full_update": False},
    "No initial states": {"initial_states": False},
    "No initial states, partial update": {"initial_states": False, "full_update": False},
    "No history for A-BOT": {"answerer_history": False},
    _SHUFFLED: {},
}
_CASES_PER_BATCH = 160


@dataclass(frozen=True)
class Case:
    dialog: Dialog  # people's, of which the first rounds are given
    references: Sequence[str]


def dialog_runs(
    study: Study, cases: Mapping[Clip, Case], only: Sequence[str] = ()
) -> Iterator[dict[str, Any]]:
    """Leaves out the runs that switch off an input which no clip has."""
    backbone = study.models.compact_dialog
    clips = [*(example.clip for example in study.train), *cases]
    for done, clip in enumerate(clips):
        study.report("Reading clips", done, len(clips))
        backbone.encode(clip)
    has = {
        "audio": any(len(backbone.senses.sound(clip)) for clip in clips),
        "caption": any(case.dialog.caption for case in cases.values()),
    }
    for name, switches in _RUNS.items():
        if all(has.get(switch, True) for switch in switches) and name in (only or _RUNS):
            yield from study.once(f"dialog {name}", partial(_run, study, cases, name))


def _run(study: Study, cases: Mapping[Clip, Case], name: str) -> list[dict[str, Any]]:
    design, examples = replace(_SCALED, **_RUNS[name]), study.train
    if name == _SHUFFLED:
        chance = random.Random(0)

        def shuffled(dialog: Dialog) -> Dialog:
            return replace(dialog, rounds=tuple(chance.sample(dialog.rounds, len(dialog.rounds))))

        examples = [replace(each, dialogs=tuple(map(shuffled, each.dialogs))) for each in examples]
        cases = {clip: replace(case, dialog=shuffled(case.dialog)) for clip, case in cases.items()}
    agents = replace(study.models.compact_dialog, design=design).trainee(examples, study.options)
    study.fit(name, agents)
    every_start = range(ROUNDS)
    if design.training in ("basic", "answerer"):
        return [_tested(agents, cases, name, None, every_start)]
    results = [_tested(agents, cases, name, "words", every_start)]
    if design.training == "separate":
        return [*results, _tested(agents, cases, STRONG, None, [ROUNDS])]
    return [*results, _tested(agents, cases, name, "states", every_start)]


def _tested(
    agents: CompactAgents,
    cases: Mapping[Clip, Case],
    name: str,
    channel: Channel | None,
    given: Sequence[int],
) -> dict[str, Any]:
    talks = [
        (clip, Dialog(case.dialog.rounds[:count], caption=case.dialog.caption))
        for count in given
        for clip, case in cases.items()
    ]
    written = [
        dialog.description.answer
        for batch in sliced(talks, _CASES_PER_BATCH)
        for dialog in agents.finish(batch, channel)
        if dialog.description
    ]
    references = [case.references for case in cases.values()]
    by_start = [cider_of_each(part, references) for part in sliced(written, len(cases))]
    return {
        "run": name,
        "channel": channel,
        **question_scores(written, references * len(given)),
        "spice": spice(written, references * len(given)),
        "cider_by_start": {
            count + 1: sum(c) / len(c) for count, c in zip(given, by_start, strict=True)
        },
        "first_ciders": by_start[0],
        "first_descriptions": written[: len(cases)],
    }
