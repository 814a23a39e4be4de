"""Long videos: the first clip early, parts cut out for export, and the arithmetic of time."""

import json
import os
import shutil
import zipfile
from fractions import Fraction
from io import BytesIO
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app import library
from app.records import home_clip, window
from db import clips
from gpn.errors import VideoError
from gpn.records import Clip
from gpn.video.frames import read_frames
from gpn.video.playable import cut_out
from gpn.video.probe import probe
from gpn.video.shots import cut
from gpn.video.sound import read_sound
from tests.conftest import clipquiz, exported
from tests.making_videos import number_in, numbered, write_video
from tests.reviewing import event, next_clip, send, signed_in_client


def long_video(path, codec):
    """360 s, in which the picture changes every 15 s."""
    return write_video(path, range(360), rate=1, codec=codec, draw=lambda i: numbered(i // 15 * 5))


def shown(path, times):
    return [round(number_in(picture) / 5) for picture in read_frames(path, times)]


def clips_of(project, name="a.mp4"):
    with project.db.read() as connection:
        return clips.of_video(connection, name)


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_the_first_clip_can_be_reviewed_before_the_rest_and_outlasts_a_failure(
    empty_project, tmp_path, monkeypatch, codec
):
    source, prepare = long_video(tmp_path / "a.mp4", codec), library.Preparer.prepare
    late = {"video": "a.mp4", "question": "Late?", "answer": "yes", "start": 300, "end": 310}
    (tmp_path / "late.json").write_text(json.dumps([late]))

    def fail_on_the_rest(preparer, order, report):
        if order.done_until:
            raise VideoError("The decoder hangs on this file.")
        return prepare(preparer, order, report)

    with monkeypatch.context() as patch:
        patch.setattr(library.Preparer, "prepare", fail_on_the_rest)
        assert (
            "Only its first clip"
            in clipquiz(empty_project.folder, "add", source, fails=True).stderr
        )
    (first,) = clips_of(empty_project)
    assert shown(empty_project.playable(first), [14, 16]) == [0, 1]
    assert (
        "1 waiting"
        in clipquiz(empty_project.folder, "import", "--pending", tmp_path / "late.json").stdout
    )

    again = shutil.copy(source, tmp_path / "b.mp4") if codec == "mpeg4" else source
    assert "Added 1 video" in clipquiz(empty_project.folder, "add", again).stdout
    every = clips_of(empty_project)
    assert (every[0].id, every[0].end, every[-1].end) == (first.id, first.end, 360)
    assert all(one.end == other.start for one, other in pairwise(every))
    clip = next_clip(client := signed_in_client(empty_project))
    assert clip["start"] <= 300 < clip["end"] and not send(
        client, event(clip, "accept", clip["pairs"][0])
    )

    clipquiz(empty_project.folder, "export", tmp_path / "out" / "a.json", "--format", "llava")
    (row,) = json.loads((tmp_path / "out" / "a.json").read_bytes())
    part = tmp_path / "out" / row["video"]
    assert probe(part).stated_seconds == pytest.approx(clip["end"] - clip["start"])
    assert shown(part, [301 - clip["start"]]) == [20]
    assert exported(empty_project)[0]["start"] == 300
    with zipfile.ZipFile(BytesIO(client.get("/export?format=llava").content)) as download:
        assert download.getinfo(
            json.loads(download.read("clipquiz-curated-llava.json"))[0]["video"]
        )


@pytest.mark.parametrize(("start", "end"), [(0, 1), (1.25, 2.5), (1.9, 4), (3.9, 4)])
def test_a_cut_shows_and_sounds_as_its_source_does(tmp_path, start, end):
    times = [Fraction(index, 2) for index in range(8)]
    source = write_video(
        tmp_path / "a.mp4", times, rate=2, sound_from=2, draw=lambda i: numbered(5 * i)
    )
    cut_out(source, part := tmp_path / "cut.mp4", start, end)
    moments = [fraction * (end - start) for fraction in (0, 0.45, 0.95)]
    assert shown(part, moments) == [int(2 * (start + t)) for t in moments]
    assert probe(part).stated_seconds == pytest.approx(end - start, abs=0.01)
    if start < 2 < end:
        assert (abs(read_sound(part, 0, end - start)) > 0.2).argmax() / 16_000 == pytest.approx(
            2 - start, abs=0.03
        )


def test_a_source_that_only_got_a_new_date_still_plays_and_a_changed_one_does_not(
    empty_project, tmp_path
):
    clipquiz(empty_project.folder, "add", source := write_video(tmp_path / "a.mp4"))
    (clip,) = clips_of(empty_project)
    os.utime(source, (1, 1))
    assert empty_project.playable(clip) == source
    source.write_bytes(source.read_bytes()[::-1])
    with pytest.raises(VideoError, match="moved or changed"):
        empty_project.playable(clip)


SECONDS = st.integers(0, 4_000_000).map(lambda ms: ms / 1000)


@given(SECONDS.filter(lambda seconds: seconds > 300), st.lists(SECONDS).map(sorted))
def test_cutting_the_opening_first_leaves_no_gap_and_no_clip_out_of_bounds(duration, changes):
    first = cut(75, [time for time in changes if time <= 75])[0]
    spans = [first, *cut(duration, changes, first[1])]
    assert (spans[0][0], spans[-1][1]) == (0, duration)
    assert all(one[1] == other[0] for one, other in pairwise(spans))
    assert all(10 - 1e-6 <= end - start <= 60 + 1e-6 for start, end in spans)


@given(
    SECONDS.filter(bool), st.lists(SECONDS).map(sorted), st.floats(0, 0.999), SECONDS.filter(bool)
)
def test_a_model_watches_all_of_a_pairs_span_and_nothing_outside_the_video(
    duration, changes, where, length
):
    own = [
        type("Row", (), {"start": a, "end": b, "duration": duration})
        for a, b in cut(duration, changes)
    ]
    span = (where * duration, where * duration + length)
    start, end = window(home_clip(own, span), span)
    assert 0 <= start <= span[0] + 0.01 and min(span[1], duration) - 0.01 <= end <= duration


@given(SECONDS, SECONDS.filter(lambda seconds: seconds >= 0.01), st.integers(1, 20))
def test_frames_lie_in_their_clip_and_each_in_its_own_part(start, length, count):
    clip = Clip("a", start, start + length, None)
    assert all(
        clip.start < time < clip.end for time in (*clip.times(count), *clip.ends().times(count))
    )
    if length > count / 100:
        assert all(
            clip.frames_within(clip.around_frame(i, count), count) == [i] for i in range(count)
        )
