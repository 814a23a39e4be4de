"""All the experiments, in an order that can be stopped and taken up again."""

import pandas as pd

from gpn.experiments.ablations import ablations
from gpn.experiments.caption_questions import caption_baselines
from gpn.experiments.downstream import downstream
from gpn.experiments.study import Study
from gpn.experiments.tables import write_tables
from gpn.options import PRESETS

_ANSWERER_SEEDS = 3  # each takes seconds


def run_suite(study: Study, *, seeds: int, text_model: str) -> None:
    study.claim_folder()
    clips = [*(example.clip for example in study.train), *study.test]
    for preset in PRESETS:
        backbone = study.models.compact(preset)
        for done, clip in enumerate(clips):
            study.report(f"Reading clips for the {preset} preset", done, len(clips))
            backbone.encode(clip)

    questions = list(ablations(study, 0))
    questions += caption_baselines(study, text_model)
    answers = [row for seed in range(_ANSWERER_SEEDS) for row in downstream(study, seed)]
    for seed in range(seeds):
        if seed:
            questions += ablations(study, seed)
        intro = (
            f"Trained on {sum(len(example.labels) for example in study.train):,} pairs of "
            f"{len(study.train):,} clips, tested on {sum(map(len, study.test.values())):,} pairs "
            f"of {len(study.test):,} clips. Random starts: {seed + 1} for the networks that write "
            f"questions, 1 for the caption baselines, {_ANSWERER_SEEDS} for the answerers."
        )
        write_tables(study.folder, pd.DataFrame(questions), pd.DataFrame(answers), intro)
