"""Running the paper's experiments on a project."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from app.errors import AppError
from app.evaluating import confirmed_examples, references
from app.formats import json_text
from app.model_service import ModelService
from db import clips
from gpn.experiments.study import Study
from gpn.experiments.suite import run_suite
from gpn.records import Clip

_MIN_TRAINING_VIDEOS = 5


def run_experiments(
    service: ModelService,
    folder: Path,
    *,
    test_file: Path | None,
    caption_files: Sequence[Path],
    seeds: int,
    text_model: str,
) -> None:
    """Test on the file's pairs or the held-out videos, and train on every other video."""
    test = references(service, test_file)
    tested = {clip.video_key for clip in test}
    train = [each for each, _ in confirmed_examples(service) if each.clip.video_key not in tested]
    if len({example.clip.video_key for example in train}) < _MIN_TRAINING_VIDEOS:
        raise AppError(
            f"The experiments need confirmed pairs on {_MIN_TRAINING_VIDEOS} videos or more, "
            "besides those of the test."
        )
    captions = _captions(service, caption_files, [*(example.clip for example in train), *test])
    options = service.project.settings.training_options()
    study = Study(service.models, train, test, captions, options, folder, service.report)
    run_suite(study, seeds=seeds, text_model=text_model)


def _captions(
    service: ModelService, paths: Sequence[Path], wanted: Sequence[Clip]
) -> dict[Clip, list[str]]:
    with service.project.db.read() as connection:
        keys = {row.name: service.clip(row).video_key for row in clips.usable(connection)}
    by_video = defaultdict(list)
    for path in paths:
        for place, record in json_text.read(path):
            match record:
                case {"video": str(video), "caption": str(caption)}:
                    by_video[keys.get(video)].append(caption)
                case _:
                    raise AppError(f"{place}: a caption record has a video and a caption.")
    found = {clip: by_video[clip.video_key] for clip in wanted if clip.video_key in by_video}
    if paths and not found:
        raise AppError("None of the captions belongs to a video of the experiments.")
    return found
