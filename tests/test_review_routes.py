import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, update

from app.project import Project
from app.ranking import refresh_ranking
from db.schema import assignments, verdicts
from tests.conftest import CLIP_COUNT, clipquiz, exported
from tests.reviewing import edit, event, lease, next_clip, send, signed_in_client


def statuses(project):
    return {record["id"]: record["status"] for record in exported(project, "all")}


def verdict_count(project):
    with project.db.read() as connection:
        return connection.scalar(select(func.count()).select_from(verdicts))


def test_pairs_come_best_first_and_the_clip_can_be_fetched_in_ranges(client):
    clip = next_clip(client)
    agreements = [pair["agreement"] for pair in clip["pairs"]]
    assert len(agreements) >= 6 and agreements == sorted(agreements, reverse=True)
    part = client.get(clip["video"], headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.content) == (206, b"ftyp")
    assert client.get(clip["filmstrip"]).content.startswith(b"\xff\xd8")


def test_the_export_holds_only_what_a_person_confirmed(project, client):
    clip = next_clip(client)
    kept, changed, refused, *_ = clip["pairs"]
    own = {"question": "How many suns shine?", "answer": "1", "start": 1, "end": 2}
    send(
        client,
        event(clip, "accept", kept),
        edit(clip, changed, answer=" 007 ", start=0.5),
        event(clip, "reject", refused, reason="mismatch"),
        event(clip, "write", {"id": "mine"}, content=own),
    )
    accepted, edited, written = exported(project)
    assert accepted == {
        "video": clip["name"],
        **kept["content"],
        "agreement": round(kept["agreement"], 4),
        "status": "accepted",
        "origin": "gpn:v0",
        "id": kept["id"],
    }
    assert (edited["answer"], edited["start"], edited["status"]) == ("007", 0.5, "edited")
    assert own.items() <= written.items()
    assert (written["type"], written["status"], written["origin"]) == ("number", "written", "human")
    assert client.get("/export").json() == [accepted, edited, written]
    assert len(client.get("/export?format=jsonl").text.splitlines()) == 3


def test_undo_is_a_new_row_that_brings_back_what_was_before(project, client):
    clip = next_clip(client)
    pair = clip["pairs"][0]
    first, second = edit(clip, pair, answer="teal"), event(clip, "reject", pair)
    send(client, first, second, event(clip, "undo", pair, undoes=second["id"]))
    assert [record["answer"] for record in exported(project)] == ["teal"]
    send(client, event(clip, "undo", pair, undoes=first["id"]))
    assert statuses(project)[pair["id"]] == "pending" and verdict_count(project) == 4


def test_a_written_pair_can_be_corrected_and_taken_back(project, client):
    clip, mine = next_clip(client), {"id": "mine", "content": {"question": "Why?", "answer": "a"}}
    write, fix = event(clip, "write", mine, content=mine["content"]), edit(clip, mine, answer="b")
    send(client, write, fix)
    assert [(r["answer"], r["status"]) for r in exported(project)] == [("b", "written")]
    send(client, *(event(clip, "undo", mine, undoes=each["id"]) for each in (fix, write)))
    assert exported(project) == []


def test_an_edit_that_changes_nothing_is_an_acceptance(project, client):
    clip = next_clip(client)
    send(client, edit(clip, clip["pairs"][0]))
    assert exported(project)[0]["status"] == "accepted"


def test_an_outbox_sent_twice_is_stored_once(project, client):
    clip = next_clip(client)
    events = [event(clip, "accept", pair) for pair in clip["pairs"]]
    assert send(client, *events) == send(client, *events) == {}
    assert verdict_count(project) == len(events)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"answer": "  "}, "answer"),
        ({"question": "x" * 10_001}, "at most 10000"),
        ({"start": 3, "end": 1}, "end after it starts"),
        ({"end": 99}, "ends after the video"),
    ],
)
def test_a_bad_event_is_refused_by_cause_and_the_others_are_saved(project, client, changes, cause):
    clip = next_clip(client)
    bad = edit(clip, clip["pairs"][0], **changes)
    refused = send(client, bad, event(clip, "accept", clip["pairs"][1]))
    assert list(refused) == [bad["id"]] and cause in refused[bad["id"]]
    assert len(exported(project)) == 1


def test_twenty_claims_at_once_never_share_a_clip(client):
    with ThreadPoolExecutor(20) as pool:
        given = [
            clip["id"]
            for clip in pool.map(next_clip, [client] * 20, "abcdefghijklmnopqrst")
            if clip
        ]
    assert len(given) == len(set(given)) == CLIP_COUNT


def test_an_expired_lease_frees_the_clip_and_late_work_is_kept(project, client):
    clip = next_clip(client, "slow")
    with project.db.write() as connection:
        connection.execute(update(assignments).values(expires_at=0))
    assert next_clip(client, "quick")["id"] == clip["id"]
    assert lease(client, "slow", want=0, holding=[clip["id"]])["lost"] == [clip["id"]]
    send(client, event(clip, "accept", clip["pairs"][0]))
    assert len(exported(project)) == 1


def test_skipped_clips_return_on_request_and_flagged_ones_do_not(client):
    skipped, flagged = lease(client, want=2)["clips"]
    send(client, event(skipped, "skip"), event(flagged, "flag", note="blurred"))
    reply = lease(client, want=2)
    assert not {skipped["id"], flagged["id"]} & {clip["id"] for clip in reply["clips"]}
    assert (reply["counts"]["skipped"], reply["counts"]["flagged"]) == (1, 1)
    again = [clip["id"] for clip in lease(client, want=2, with_skipped=True)["clips"]]
    assert skipped["id"] in again and flagged["id"] not in again


def test_verdicts_rerank_waiting_clips_but_not_leased_ones(project, client):
    held = next_clip(client, "other")
    for _ in range(6):
        clip = next_clip(client)
        for pair in clip["pairs"]:
            unwanted = pair["content"]["type"] == clip["pairs"][0]["content"]["type"]
            send(client, event(clip, "reject" if unwanted else "accept", pair))
    before = exported(project, "pending")
    refresh_ranking(project)
    moved = {
        old["video"]
        for old, new in zip(before, exported(project, "pending"), strict=True)
        if old != new
    }
    assert moved == {record["video"] for record in before} - {held["name"]}


def test_a_replaced_source_is_never_shown_for_the_old_pairs(tmp_path, drawn_videos):
    source = shutil.copy(drawn_videos / "00.mp4", tmp_path / "a.mp4")
    clipquiz(tmp_path / "p", "add", source)
    client = signed_in_client(Project(tmp_path / "p"))
    assert client.get("/clips/1/video").status_code == 200
    shutil.copy(drawn_videos / "01.mp4", source)
    os.utime(source, (1, 1))
    assert client.get("/clips/1/video").status_code == 404
