"""Import, export and score."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import clipquiz, exported
from tests.reviewing import next_clip

RECORD = {"video": "00.mp4", "question": "What is on the ground?", "answer": "grass"}


def jsonl(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def test_importing_twice_adds_nothing(project, tmp_path):
    file = jsonl(tmp_path / "a.jsonl", RECORD, RECORD | {"answer": 7})
    clipquiz(project.folder, "import", file)
    assert "Imported 0 pairs. 2 already" in clipquiz(project.folder, "import", file).stdout
    assert [(r["answer"], r["type"], r["status"]) for r in exported(project)] == [
        ("grass", "object", "imported"),
        ("7", "object", "imported"),
    ]


def test_pairs_wait_for_their_video(empty_project, tmp_path, drawn_videos):
    result = clipquiz(empty_project.folder, "import", jsonl(tmp_path / "a.jsonl", RECORD))
    assert "1 waiting for a video, such as 00.mp4" in result.stdout
    assert (len(exported(empty_project)), len(exported(empty_project, "all"))) == (0, 1)
    clipquiz(empty_project.folder, "add", drawn_videos / "00.mp4")
    assert len(exported(empty_project)) == 1


def test_a_span_beyond_its_video_is_never_curated(empty_project, tmp_path, drawn_videos):
    late = RECORD | {"start": 500, "end": 900}
    clipquiz(empty_project.folder, "import", jsonl(tmp_path / "a.jsonl", late))
    clipquiz(empty_project.folder, "add", drawn_videos / "00.mp4")
    again = jsonl(tmp_path / "b.jsonl", late | {"answer": "moss"})
    assert "lasts 4.0 s" in clipquiz(empty_project.folder, "import", again, fails=True).stderr
    assert exported(empty_project) == []


def test_importing_never_confirms_what_the_file_calls_unconfirmed(project, tmp_path):
    records = [RECORD | {"status": each, "id": each} for each in ("rejected", "pending", "edited")]
    clipquiz(project.folder, "import", jsonl(tmp_path / "a.jsonl", *records))
    assert [record["id"] for record in exported(project)] == ["edited"]


def test_pending_imports_are_ranked_and_reviewed(project, client, tmp_path):
    file = jsonl(tmp_path / "a.jsonl", RECORD | {"id": "theirs", "answer": "sunny"})
    clipquiz(project.folder, "import", file, "--pending")
    clipquiz(project.folder, "propose")
    shown = [pair for seat in range(12) for pair in next_clip(client, str(seat))["pairs"]]
    (theirs,) = (pair for pair in shown if pair["id"] == "theirs")
    assert theirs["otherAnswer"] == "grass" and theirs["agreement"] < 0.5


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"video": "a", "question": "q"}', "line 2: answer: field required"),
        ('{"video": "a", "question": "q", "answer": ""}', "line 2: answer"),
        ('{"video": "a", "question": "q", "answer": "a", "start": NaN, "end": 1}', "finite"),
        ('{"video": "a", "question": "q", "answer": "a", "id": "1"}', "id 1 already belongs"),
        ('{"video": ', "line 2: not valid JSON"),
        ("3", "line 2: a record is an object"),
    ],
)
def test_a_bad_record_names_its_line_and_nothing_is_imported(empty_project, tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(RECORD | {'id': 1})}\n{line}\n")
    result = clipquiz(empty_project.folder, "import", tmp_path / "a.jsonl", fails=True)
    assert cause in result.stderr and exported(empty_project, "all") == []


def test_a_byte_order_mark_and_windows_lines_change_nothing(empty_project, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(f"\ufeff{json.dumps(RECORD)}\r\n\r\n".encode())
    clipquiz(empty_project.folder, "import", tmp_path / "a.jsonl")
    assert RECORD.items() <= exported(empty_project, "all")[0].items()


TEXT = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=20).map(
    lambda text: f"a{text}\u2028z"
)


@settings(max_examples=15)
@given(
    st.lists(st.fixed_dictionaries({"video": TEXT, "question": TEXT, "answer": TEXT}), max_size=4)
)
def test_any_text_survives_a_round_trip_through_both_formats(records):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        file = jsonl(folder / "in.jsonl", *records)
        for ending in ("json", "jsonl"):
            clipquiz(folder / ending, "import", file)
            file = folder / f"out.{ending}"
            clipquiz(folder / ending, "export", file, "--status", "all")
        back = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
        assert [{name: record[name] for name in RECORD} for record in back] == records


def test_an_export_needs_a_known_format_and_cannot_replace_the_database(empty_project, tmp_path):
    folder = empty_project.folder
    assert ".jsonl" in clipquiz(folder, "export", tmp_path / "a.txt", fails=True).stderr
    clipquiz(folder, "export", empty_project.db.path, "--format", "json", fails=True)
    assert exported(empty_project) == []


def test_score_keeps_order_and_fields_and_judges_each_record_alone(project, tmp_path):
    records = [RECORD | {"answer": "sunny", "label": "bad"}, RECORD | {"video": "01.mp4"}, RECORD]
    before = exported(project, "all")

    def scored(*chosen):
        output = clipquiz(project.folder, "score", jsonl(tmp_path / "a.jsonl", *chosen)).stdout
        return [json.loads(line) for line in output.splitlines()]

    together = scored(*records)
    assert all(old.items() <= new.items() for old, new in zip(records, together, strict=True))
    assert together[0]["agreement"] < together[2]["agreement"]
    assert scored(RECORD) == together[2:]
    assert exported(project, "all") == before
