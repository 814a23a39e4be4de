"""Every format in and out."""

import csv
import json
import tempfile
import zipfile
from collections import Counter
from contextlib import closing
from io import BytesIO
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app import formats
from app.exporting import ENDINGS, export_to, records, split_of
from app.importing import import_files
from app.project import Project
from app.records import read_records
from tests.conftest import clipquiz, exported
from tests.reviewing import signed_in_client

TEXTS = ("video", "question", "answer")
PAIRS = [
    {"video": f"{n:02}.mp4", "question": f"What is {n}?", "answer": f"thing{n}", "id": f"p{n}"}
    | {"type": "object", "start": 0.5, "end": 1.25}
    for n in range(10)
]


def stored(project):
    with project.db.read() as connection:
        return list(records(connection, "all"))


def load(project, folder, given):
    (folder / "in.json").write_text(json.dumps(given), encoding="utf-8")
    import_files(project, [folder / "in.json"], pending=False)


def written_and_read(project, folder, name):
    path = folder / f"out{ENDINGS.get(name, '.json')}"
    _, files = export_to(project, path, name, "all")
    first = next(each for each in files if each.suffix != ".md")
    return first, [record.model_dump() for _, record, _ in read_records(first)]


@pytest.mark.parametrize(
    ("file", "name", "count"),
    [
        ("activitynet-qa/val_a.json", "activitynet", 18_000),
        ("activitynet-qa/train_q.json", "activitynet", 32_000),
        ("llava-conversations/qwen_demo_video.json", "llava", 3),
        ("llava-conversations/ego4d_video_eval.json", "llava", 4),
        ("msrvtt-qa-csv/val.csv", "msvd", 12_278),
        ("msvd-qa/val_qa.json", "msvd", 6_415),
        ("nextqa-mc/val.csv", "nextqa", 4_996),
        ("nextqa-oe/val.csv", "nextqa", 5_343),
        ("tvqa/tvqa_plus_val.json", "tvqa", 3_017),
        ("tvqa/tvqa_test_public.jsonl", "tvqa", 7_623),
    ],
)
def test_published_files_import_whole_and_round_trip(
    empty_project, tmp_path, shared_data, file, name, count
):
    import_files(empty_project, [shared_data / "formats" / file], pending=False)
    before = stored(empty_project)
    assert len(before) == count
    _, after = written_and_read(empty_project, tmp_path, name)
    for old, new in zip(before, after, strict=True):
        same = (*TEXTS, "start", "end", "type") + ("id", "choices") * ("-oe" not in file)
        assert [old.get(each) for each in same] == [new[each] for each in same]
        assert (old["status"] == "pending") == (new["status"] == "pending") == ("public" in file)


@pytest.mark.parametrize("name", [name for name in formats.NAMES if name != "avsd"])
def test_own_pairs_come_back_to_their_videos(empty_project, tmp_path, drawn_videos, name):
    clipquiz(empty_project.folder, "add", drawn_videos)
    load(empty_project, tmp_path, PAIRS)
    file, _ = written_and_read(empty_project, tmp_path, name)
    assert "Imported 0 pairs" in clipquiz(empty_project.folder, "import", file).stdout

    clipquiz(tmp_path / "other", "import", file)
    clipquiz(tmp_path / "other", "add", drawn_videos)
    spans = () if getattr(formats.module(name), "NEEDS_WHOLE_VIDEOS", False) else ("start", "end")
    kept = (*TEXTS, "id", *spans)
    back = exported(Project(tmp_path / "other"))
    assert [[r[each] for each in kept] for r in back] == [[p[each] for each in kept] for p in PAIRS]


AWKWARD = ["=1+1", "'=x", "007", "None", "NA", "no", "-", "#N/A", 'a,"b";\nc']
LETTERS = st.characters(categories=["L", "N", "P", "S"])
TEXT = st.sampled_from(AWKWARD) | st.text(LETTERS, min_size=1, max_size=8)


@settings(max_examples=12)
@given(st.lists(st.fixed_dictionaries(dict.fromkeys(TEXTS, TEXT)), min_size=1, max_size=6))
def test_any_text_survives_a_table(given):
    with tempfile.TemporaryDirectory() as name, closing((project := Project(Path(name, "p"))).db):
        load(project, Path(name), given)
        for table in ("csv", "xlsx"):
            _, back = written_and_read(project, Path(name), table)
            assert [{each: record[each] for each in TEXTS} for record in back] == given
        sheet = openpyxl.load_workbook(Path(name, "out.xlsx")).active
        assert not any(cell.data_type == "f" for row in sheet for cell in row)
        with Path(name, "out.csv").open(encoding="utf-8", newline="") as file:
            assert not any(
                cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row
            )


@pytest.mark.parametrize(
    "text",
    [
        "video,question,answer,start,end\na.mp4,Who?,007,1.5,2\n",
        "video,question,answer,start,end\na.mp4,Who?\0,007,1.5\xa0,2\n",
        "\ufeffPairs;\r\n\r\n Video ;QUESTION;Answer;Start;End\r\n;;\r\na.mp4;Who?;007;1,5;2\r\n",
        "sep=\t\nanswer\tvideo\tquestion\tstart\tend\tnotes\n007\ta.mp4\t Who? \t1.5\t2\t\n",
        'video, question, answer, start, end\na.mp4, "Who?", 007, 1.5, 2,\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_same_pair(tmp_path, text):
    (tmp_path / "a.CSV").write_bytes(text.encode())
    ((_, pair, _),) = read_records(tmp_path / "a.CSV")
    assert (pair.video, pair.question, pair.answer, pair.start) == ("a.mp4", "Who?", "007", 1.5)


def test_numbers_in_a_workbook_are_read_as_typed(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (
        ["My pairs"],
        [],
        ["Video", "Question", "Answer"],
        *(["a", "How many?", n] for n in (3.0, 0.5, 7, 0)),
    ):
        sheet.append(row)
    sheet["C5"].number_format, sheet["C6"].number_format = "0%", "000"
    book.save(tmp_path / "a.xlsx")
    assert [pair.answer for _, pair, _ in read_records(tmp_path / "a.xlsx")] == [
        "3",
        "50%",
        "007",
        "0",
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "video,question,answer\na,Red, or blue?,red", "row 2 has more cells"),
        ("a.csv", 'video,question,answer\na,"Who?,me\nb,Why?,so', "a quote is out of place"),
        ("a.csv", "video,question,answer\n\na,Who?,", "row 3: answer: field required"),
        ("a.csv", "a,Who?,me", "no header row"),
        ("a.csv", "video;question;answer;start;end\na;Who?;me;1,234;2000", "row 2: start"),
        ("a.xlsx", "video,question,answer", "not an Excel workbook"),
        ("a_q.json", '[{"video_name": "a", "question": "q", "question_id": "1"}]', "a_a.json"),
        ("a.json", '[{"video": "a", "conversations": [{"from": "gpt"}]}]', "must alternate"),
        ("a.csv", "video,question,answer,qid,a0,a1,a2,a3,a4\n1,q,5,1,a,b,c,d,e", "must be 0 to 4"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(empty_project, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert cause in clipquiz(empty_project.folder, "import", tmp_path / name, fails=True).stderr


@pytest.mark.parametrize("column", ["video_id", "file_name", "vid_name", "question_id"])
def test_a_column_of_another_format_does_not_change_the_record(tmp_path, column):
    text = f"video,question,answer,start,end,status,{column}\nx/a.mp4,Who?,me,1,2,rejected,7"
    (tmp_path / "a.csv").write_text(text)
    ((_, pair, _),) = read_records(tmp_path / "a.csv")
    assert (pair.video, pair.start, pair.status) == ("x/a.mp4", 1, "rejected")


def test_made_up_options_are_marked_and_the_right_one_is_in_each_place_equally(
    empty_project, tmp_path
):
    load(empty_project, tmp_path, PAIRS)
    file, _ = written_and_read(empty_project, tmp_path, "tvqa")
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    assert Counter(row["answer_idx"] for row in rows) == dict.fromkeys(range(5), 2)
    for row, pair in zip(rows, PAIRS, strict=True):
        assert row[f"a{row['answer_idx']}"] == pair["answer"] and row["options_checked"] is False
        assert len({row[f"a{n}"] for n in range(5)}) == 5


def test_splits_are_by_video_and_come_with_a_card(empty_project, tmp_path):
    many = [PAIRS[0] | {"id": str(n), "video": f"{n % 200}.mp4"} for n in range(400)]
    load(empty_project, tmp_path, many)
    download = signed_in_client(empty_project).get("/export?status=all&split=true")
    with zipfile.ZipFile(BytesIO(download.content)) as archive:
        assert "400 pairs on 200 videos" in archive.read("clipquiz-all.card.md").decode()
        for name, least in (("train", 280), ("validation", 20), ("test", 20)):
            part = json.loads(archive.read(f"clipquiz-all-{name}.json"))
            assert len(part) >= least and {split_of(record["video"]) for record in part} == {name}


def test_a_failed_export_replaces_nothing(empty_project, tmp_path):
    load(empty_project, tmp_path, PAIRS[:2])
    (out := tmp_path / "out" / "a.jsonl").parent.mkdir()
    out.write_text("earlier")
    asked = ["--format", "videofolder", "--status", "all"]
    result = clipquiz(empty_project.folder, "export", out.with_name("folder"), *asked, fails=True)
    assert "cannot be copied" in result.stderr
    assert [each.read_text() for each in out.parent.iterdir()] == ["earlier"]


def test_the_datasets_library_loads_a_videofolder(project, tmp_path):
    import datasets

    asked = ["--format", "videofolder", "--status", "all", "--split"]
    clipquiz(project.folder, "export", tmp_path / "set", *asked)
    loaded = datasets.load_dataset(str(tmp_path / "set"), cache_dir=tmp_path / "cache")
    splits = loaded.cast_column("video", datasets.Video(decode=False)).values()
    rows = [row for split in splits for row in split]
    assert {(row["id"], row["answer"]) for row in rows} == {
        (record["id"], record["answer"]) for record in exported(project, "all")
    }
    assert all(Path(row["video"]["path"]).stat().st_size for row in rows)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '[{"id": 3#, "video_id": 7#, "question": "Who?", "answer": "2.0"}]'),
        ("a.csv", "video,question,answer,qid,a0,a1,a2,a3,a4\n7#,Who?,1#,3#,a,2.0,c,d,e"),
    ],
)
def test_numbers_that_gained_a_point_name_the_same_video_and_answer(tmp_path, name, text):
    read = []
    for ending in ("", ".0"):
        (tmp_path / name).write_text(text.replace("#", ending))
        read += [record for _, record, _ in read_records(tmp_path / name)]
    assert read[0] == read[1] and read[0].answer == "2.0"
