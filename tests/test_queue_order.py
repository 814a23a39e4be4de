import json

import pytest

from app.ranking import refresh_ranking
from db import clips, pairs
from gpn.calibration import calibration_error, reliability
from tests.conftest import clipquiz
from tests.reviewing import event, lease, next_clip, send, signed_in_client

PENDING = {
    "00.mp4": ("color", 0.95),
    "01.mp4": ("color", 0.9),
    "02.mp4": ("motion", 0.5),
    "03.mp4": ("number", 0.2),
}


@pytest.fixture
def queued(empty_project, drawn_videos, tmp_path):
    records = [
        {"video": name, "question": f"Question {n}?", "answer": "a", "type": kind}
        for name, (kind, _) in PENDING.items()
        for n in range(2)
    ]
    (tmp_path / "pairs.json").write_text(json.dumps(records))
    clipquiz(empty_project.folder, "add", *(drawn_videos / name for name in PENDING))
    clipquiz(empty_project.folder, "import", tmp_path / "pairs.json", "--pending")
    with empty_project.db.write() as connection:
        for clip in clips.usable(connection):
            own = pairs.of_clip(connection, clip.id)
            pairs.change(
                connection, {pair.id: {"agreement": PENDING[clip.name][1]} for pair in own}
            )
        clips.recount_open(connection)
    return empty_project


def queue(client):
    names = [clip["name"][:2] for clip in lease(client, want=4)["clips"]]
    lease(client, want=0)
    return names


def test_best_first_is_the_default_and_most_informative_starts_where_the_model_is_unsure(queued):
    client = signed_in_client(queued)
    assert queue(client) == ["00", "01", "02", "03"]
    clipquiz(queued.folder, "order", "informative")
    assert queue(client) == ["02", "03", "01", "00"]
    clipquiz(queued.folder, "order", "worst")
    assert queue(client) == ["03", "02", "01", "00"]
    clipquiz(queued.folder, "order", "best")
    assert queue(client) == ["00", "01", "02", "03"]


def test_a_balanced_queue_follows_what_the_dataset_lacks(queued):
    client = signed_in_client(queued)
    clipquiz(queued.folder, "order", "balanced")
    clip = next_clip(client)
    send(client, *(event(clip, "accept", pair) for pair in clip["pairs"]))
    refresh_ranking(queued)
    assert queue(client) == ["02", "03", "01"]


def test_calibration_error_is_the_mean_gap_over_pairs():
    bands = reliability([(0.1, False), (0.9, True), (1.0, True), (0.8, False)])
    assert [(band.pairs, round(band.accepted, 2)) for band in bands] == [(1, 0), (3, 0.67)]
    assert calibration_error(bands) == pytest.approx((0.1 + 3 * (0.9 - 2 / 3)) / 4)
