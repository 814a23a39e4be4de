import itertools
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpn.errors import VideoError
from gpn.video.frames import read_frames
from gpn.video.orders import Order
from gpn.video.prepare import prepare
from gpn.video.shots import cut
from tests.making_videos import (
    number_in,
    numbered,
    red_corner,
    trim_without_encoding,
    write_sound_only,
    write_video,
)


def prepared(source, folder=None, cut_long=True):
    copy = (folder or source.parent) / "copy.mp4"
    video = prepare(Order(source, copy, copy, cut_long), lambda _: None)
    assert copy.exists() == video.copied
    return video, copy if video.copied else source


def numbers_at(path, times):
    return [number_in(picture) for picture in read_frames(path, times)]


def test_plain_h264_with_aac_is_served_as_it_is(tmp_path):
    video, playable = prepared(write_video(tmp_path / "a.mp4", sound_from=0))
    assert (video.copied, video.width, video.height, video.duration) == (False, 160, 120, 4)
    assert numbers_at(playable, [0, 0.05, 3.5, 99]) == pytest.approx([0, 1, 105, 119], abs=1)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "mpeg4"), ("a.avi", "libx264"), ("a.mkv", "libx264"), ("a.ts", "mpeg2video")],
)
def test_other_codecs_and_containers_get_a_copy_on_the_same_time_line(tmp_path, name, codec):
    video, playable = prepared(write_video(tmp_path / name, codec=codec))
    with av.open(str(playable)) as container:
        assert video.copied and container.streams.video[0].codec_context.name == "h264"
    assert video.duration == pytest.approx(4, abs=0.04) and not video.damaged
    assert numbers_at(playable, [0, 1.01, 3.51]) == pytest.approx([0, 30, 105], abs=1)


def test_frames_hidden_by_an_edit_are_not_part_of_the_video(tmp_path):
    source = trim_without_encoding(write_video(tmp_path / "whole.mp4"), tmp_path / "a.mp4", 2)
    video, playable = prepared(source)
    assert video.copied and video.duration == pytest.approx(2, abs=0.04)
    assert numbers_at(playable, [0]) == pytest.approx([60], abs=1)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_at_a_variable_rate_a_second_means_the_picture_on_screen(tmp_path, name):
    times = [0, Fraction(1, 10), 2, Fraction(21, 10), 6]
    source = write_video(tmp_path / name, times, rate=10, draw=lambda i: numbered(20 * i))
    shown = numbers_at(prepared(source)[1], [0.05, 1.9, 2.05, 5.9, 6.01])
    assert shown == pytest.approx([0, 20, 40, 60, 80], abs=2)


@pytest.mark.parametrize(
    ("degrees", "mirrored", "corner"),
    [
        (90, False, "bottom left"),
        (180, False, "bottom right"),
        (-90, False, "top right"),
        (0, True, "top right"),
        (90, True, "bottom right"),
        (-90, True, "top left"),
    ],
)
def test_rotated_and_mirrored_videos_are_made_upright(tmp_path, degrees, mirrored, corner):
    def turn(stream):  # anticlockwise, and then mirrored
        stream.set_display_rotation(degrees, hflip=mirrored)

    video, playable = prepared(write_video(tmp_path / "a.mp4", adjust=turn))
    (picture,) = read_frames(playable, [1])
    assert red_corner(picture) == corner
    assert picture.shape[:2] == (video.height, video.width)
    assert video.width == (120 if degrees % 180 else 160)
    with av.open(str(playable)) as container:
        assert next(container.decode(video=0)).rotation == 0


def test_wide_pixels_are_stretched_as_a_browser_would(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    video, playable = prepared(write_video(tmp_path / "a.mp4", adjust=widen))
    assert (video.copied, video.width) == (False, 320)
    assert read_frames(playable, [0])[0].shape == (120, 320, 3)


def test_a_copy_keeps_the_sound_in_step_and_loses_the_location(tmp_path):
    tags = {"location": "+48.8577+002.2950/"}
    video, playable = prepared(write_video(tmp_path / "a.mp4", tags=tags, sound_from=2))
    with av.open(str(playable)) as container:
        assert video.copied and not any("location" in tag for tag in container.metadata)
        loud = [f.time for f in container.decode(audio=0) if np.abs(f.to_ndarray()).max() > 0.1]
    assert loud[0] == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_truncated_file_is_used_up_to_the_damage(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 30, (120, 120, 160, 3), dtype=np.uint8)
    source = write_video(tmp_path / name, draw=noise.__getitem__)
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * 0.6)])
    video, _ = prepared(source)
    assert video.damaged and 1.5 < video.duration < 3


def test_bad_files_are_refused_by_cause(tmp_path):
    write_video(tmp_path / "real.ts", codec="mpeg2video")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video " * 100)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.ts\n")
    write_sound_only(tmp_path / "sound.mp4")
    causes = {"empty": "empty", "text": "not a video", "list": "not a video", "sound": "no video"}
    for name, cause in causes.items():
        with pytest.raises(VideoError, match=cause):
            prepared(tmp_path / f"{name}.mp4")


def test_a_long_video_is_cut_at_its_shot_changes_unless_kept_whole(tmp_path):
    def draw(second):
        return numbered(10 if second < 27 else 60 if second < 64 else 110)

    source = write_video(tmp_path / "a.mp4", range(90), rate=1, draw=draw)
    assert list(prepared(source)[0].clips) == [(0, 27), (27, 64), (64, 90)]
    assert list(prepared(source, cut_long=False)[0].clips) == [(0, 90)]


@given(st.floats(0.1, 2000), st.lists(st.floats(0, 2000)))
def test_clips_cover_the_video_and_last_ten_to_sixty_seconds(duration, changes):
    spans = cut(duration, sorted(changes))
    assert spans[0][0] == 0 and spans[-1][1] == duration
    assert all(first[1] == second[0] for first, second in itertools.pairwise(spans))
    if duration <= 60:
        assert len(spans) == 1
    else:
        assert all(10 - 1e-9 <= end - start <= 60 + 1e-9 for start, end in spans)


def test_awkward_real_files_become_playable(shared_data, tmp_path):
    refused = []
    for number, source in enumerate(sorted((shared_data / "awkward").glob("*/*.*"))):
        try:
            video, playable = prepared(source, tmp_path / str(number))
        except VideoError:
            refused.append(source.name)
            continue
        height, width, _ = read_frames(playable, [video.duration / 2])[0].shape
        assert width / height == pytest.approx(video.width / video.height, rel=0.02), source
        assert not video.damaged, source
    assert refused == ["bear-id3.mp3", "sample_audio_only.mp4"]
