"""The search index and the kept summaries, which only large projects need."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.status import totals
from app.text_search import index_text
from db import browsing, summaries, text_index
from gpn.video.drawing import Scene
from tests.conftest import clipquiz
from tests.reviewing import edit, event, eventually, next_clip, send


def found(project, text):
    with project.db.read() as connection:
        rows = browsing.search(connection, text=text, status="", type="", after=0, limit=500)
    return [row.key for row in rows]


def test_the_index_follows_edits_undos_and_videos_that_arrive(project, client, tmp_path):
    (tmp_path / "a.json").write_text(
        json.dumps([{"video": "zz", "question": "Who?", "answer": "me", "id": "late"}])
    )
    clipquiz(project.folder, "import", tmp_path / "a.json")
    assert index_text(project) and not index_text(project)
    clip = next_clip(client)
    pair = clip["pairs"][0]
    send(client, edit(clip, pair, answer="xylophone"), second := edit(clip, pair, answer="zither"))
    assert found(project, "zith") == [pair["id"]]  # before the index has it
    assert "zither" in client.get("/dataset/?text=zith").text and not index_text(project)
    send(client, event(clip, "undo", pair, undoes=second["id"]))
    index_text(project)
    assert (found(project, "XYLO"), found(project, "zith")) == ([pair["id"]], [])
    Scene.random(99).write(tmp_path / "in" / "quay" / "zz.mp4", seconds=1)
    clipquiz(project.folder, "add", tmp_path / "in")
    assert found(project, "quay/") == ["late"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(
            ["WHAT", "all", "s", '"', "a?", "%", "_", "1.mp4", "NOT", "*", "col", " ", "é"]
        ),
        max_size=4,
    )
)
def test_the_index_changes_no_result(project, monkeypatch, pieces):
    index_text(project)
    indexed = found(project, "".join(pieces))
    with monkeypatch.context() as patch:
        patch.setattr(text_index, "backlog", lambda _: 1)
        assert indexed == found(project, "".join(pieces))


def test_a_large_projects_figures_are_kept_and_then_renewed(project, client, monkeypatch):
    monkeypatch.setattr(summaries, "LARGE", 1)
    clip = next_clip(client)
    assert project.summaries.get(totals)["pairs"]["curated"] == 0
    send(client, event(clip, "accept", clip["pairs"][0]))
    assert project.summaries.get(totals)["pairs"]["curated"] == 0
    assert eventually(lambda: project.summaries.get(totals)["pairs"]["curated"]) == 1
