"""Assignment, consensus and quality checks, through the real routes."""

import csv
import io
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from app.campaign_report import Report
from app.training_plan import make_plan
from db import reviewers
from db.schema import assignments
from tests.conftest import CLIP_COUNT, exported
from tests.reviewing import (
    edit,
    event,
    join,
    lease,
    make_link,
    next_clip,
    prepare_checks,
    send,
    set_campaign,
)

HOSTILE = "=1+1 <script>alert(1)</script> ${6*7}"


def crowd(project, client, count, **settings):
    secret = make_link(project, **settings)
    return [join(client, secret, f"w{number}") for number in range(count)]


def record_of(project, pair):
    return next(record for record in exported(project, "all") if record["id"] == pair["id"])


def say(worker, clip, pair, opinion):
    plain = opinion in ("accept", "reject")
    assert not send(
        worker, event(clip, opinion, pair) if plain else edit(clip, pair, answer=opinion)
    )


def work_through(worker, judge=lambda pair: "accept", **details):
    seen = []
    while clip := next_clip(worker):
        assert any(pair["status"] == "pending" for pair in clip["pairs"])
        seen.append(clip)
        assert not send(worker, *(event(clip, judge(p), p, **details) for p in clip["pairs"]))
    return seen


def set_excluded(project, worker, excluded):
    with project.db.write() as connection:
        reviewers.set_excluded(connection, worker.get("/api/me").json()["id"], excluded)


@pytest.mark.parametrize(
    ("opinions", "status"),
    [
        (["accept", "accept"], "pending"),
        (["accept", "reject", "accept"], "accepted"),
        (["reject", "reject", "teal"], "rejected"),
        (["Teal.", "accept", "teal"], "edited"),
        (["teal", "pink", "grey"], "disputed"),
        (["accept", "teal", "reject"], "disputed"),
    ],
)
def test_a_majority_of_k_decides(project, client, opinions, status):
    for worker, opinion in zip(
        crowd(project, client, 3, verdicts_per_pair=3), opinions, strict=False
    ):
        clip = next_clip(worker)
        pair = clip["pairs"][0]
        assert pair["status"] == "pending" and pair["content"] == pair["proposed"]
        say(worker, clip, pair, opinion)
    record = record_of(project, pair)
    assert record["status"] == status and (record["answer"] == "teal") == (status == "edited")
    assert record["reviewers"] == [f"reviewer-{3 + n}" for n in range(len(opinions))]


@pytest.mark.parametrize("k", [1, 3])
def test_twenty_at_once_give_each_pair_exactly_k_verdicts(project, client, k):
    workers = crowd(project, client, 20, verdicts_per_pair=k, quota=1000)
    with ThreadPoolExecutor(20) as pool:
        seen = [clip for clips in pool.map(work_through, workers) for clip in clips]
    given = Counter(pair["id"] for clip in seen for pair in clip["pairs"])
    assert given == {record["id"]: k for record in exported(project)}
    assert not exported(project, "pending")


def test_k_can_change_mid_campaign(project, client):
    first, second = crowd(project, client, 2, quota=1000)
    work_through(first)
    confirmed = len(exported(project))
    set_campaign(project, verdicts_per_pair=2)
    assert not exported(project) and next_clip(first) is None
    assert len(work_through(second)) == CLIP_COUNT and len(exported(project)) == confirmed
    set_campaign(project, verdicts_per_pair=3)
    set_campaign(project, verdicts_per_pair=1)
    assert len(exported(project)) == confirmed


def test_a_leavers_clip_goes_on_and_their_late_verdict_is_stored_once(project, client):
    leaver, other = crowd(project, client, 2)
    clip = next_clip(leaver)
    done, late, *_ = clip["pairs"]
    say(leaver, clip, done, "accept")
    assert next_clip(other)["id"] != clip["id"]
    with project.db.write() as connection:
        connection.execute(update(assignments).values(expires_at=0))
    again = lease(other, prefer=clip["id"])["clips"][0]
    assert [pair["id"] for pair in again["pairs"]] == [pair["id"] for pair in clip["pairs"][1:]]
    say(other, again, late, "accept")
    rejection = event(clip, "reject", late)
    assert send(leaver, rejection) == send(leaver, rejection) == {}
    record = record_of(project, late)
    assert (record["status"], len(record["reviewers"])) == ("disputed", 2)


def test_a_written_pair_needs_others_to_confirm_it(project, client):
    writer, other = crowd(project, client, 2, verdicts_per_pair=2)
    clip, mine = next_clip(writer), {"id": "mine"}
    send(writer, event(clip, "write", mine, content={"question": "Why?", "answer": "wnid"}))
    send(writer, event(clip, "edit", mine, content={"question": "Why?", "answer": "wind"}))
    assert record_of(project, mine)["status"] == "pending"
    theirs = lease(other, prefer=clip["id"])["clips"][0]["pairs"][-1]
    assert (theirs["id"], theirs["status"], theirs["written"]) == ("mine", "pending", False)
    say(other, clip, mine, "accept")
    record = record_of(project, mine)
    assert (record["status"], record["answer"], theirs["content"]["answer"]) == (
        "written",
        "wind",
        "wind",
    )


def test_an_adjudicator_settles_a_dispute(project, client):
    judge = join(client, make_link(project, "invite", "adjudicator"), "ada")
    for worker, answer in zip(
        crowd(project, client, 2, verdicts_per_pair=2), ("teal", HOSTILE), strict=True
    ):
        clip = next_clip(worker)
        assert judge.get(clip["video"]).status_code == 404
        say(worker, clip, pair := clip["pairs"][0], answer)
    page = judge.get("/adjudicate/").text
    assert "teal" in page and "&lt;script&gt;" in page and "<script>alert" not in page
    assert judge.get(clip["video"]).status_code == 200
    assert judge.post("/adjudicate/", data={"key": pair["id"], "question": " "}).status_code == 422
    assert (
        "No pair is disputed"
        in judge.post("/adjudicate/", data={"key": pair["id"], "version": 1}).text
    )
    assert [(record["answer"], record["status"]) for record in exported(project)] == [
        ("teal", "edited")
    ]
    assert judge.post("/adjudicate/", data={"key": pair["id"], "reject": "yes"}).status_code == 409


def test_excluding_withdraws_verdicts_and_requeues_and_can_be_undone(project, client):
    bad, good = crowd(project, client, 2, quota=1000)
    work_through(bad)
    before = exported(project)
    set_excluded(project, bad, True)
    assert not exported(project) and next_clip(bad) is None and next_clip(good)
    assert not any(
        label.confirmed for each in make_plan(project, project.line) for label in each.labels
    )
    set_excluded(project, bad, False)
    assert exported(project) == before


@pytest.mark.parametrize("show_scores", [False, True])
def test_checks_look_like_work_come_at_every_rank_and_reach_no_export(project, client, show_scores):
    wrong = prepare_checks(client)
    workers = crowd(project, client, 16, check_share=0.5, quota=40, show_scores=show_scores)
    set_campaign(project, verdicts_per_pair=15)
    clips = [
        clip for worker in workers for clip in work_through(worker) if clip["kind"] != "practice"
    ]
    assert all(next_clip(worker) is None for worker in workers)
    assert len({(*clip, clip["kind"], *pair) for clip in clips for pair in clip["pairs"]}) == 1
    for clip in clips:
        scores = [pair["agreement"] for pair in clip["pairs"]]
        assert scores == (
            sorted(set(scores), reverse=True) if show_scores else [None] * len(scores)
        )
    ranks = {
        rank for clip in clips for rank, pair in enumerate(clip["pairs"]) if pair["id"] in wrong
    }
    assert ranks >= set(range(5))
    assert "a wrong answer" not in str([exported(project, "all"), make_plan(project, project.line)])


def test_the_careless_are_caught_and_the_csv_holds_no_formula(project, client):
    wrong = prepare_checks(client)
    secret = make_link(project, check_share=0.5, verdicts_per_pair=2, quota=1000)
    work_through(join(client, secret, HOSTILE), seconds=1, watched=0.3)
    careful = join(client, secret, "careful")
    work_through(
        careful, lambda pair: "reject" if pair["id"] in wrong else "accept", seconds=6, watched=4
    )
    _, careless, careful = csv.DictReader(
        io.StringIO(client.get("/workers.csv").content.decode("utf-8-sig"))
    )
    assert careless["name"] == f"'{HOSTILE}"
    assert all(each in careless["concerns"] for each in ("accepts wrong pairs", "does not watch"))
    assert (careful["concerns"], careful["gold_accuracy"], careful["verdicts_per_hour"]) == (
        "",
        "1.0",
        "600.0",
    )
    assert HOSTILE not in str(exported(project, "all"))


def test_the_code_is_given_after_the_quota_or_when_no_work_is_left(project, client):
    prepare_checks(client)
    first, second = crowd(project, client, 2, quota=10, completion_code="C0 DE", check_share=0)
    assert "code" not in first.post("/api/finish").json()
    practice, *work = work_through(first)
    trial = event(practice, "write", {"id": "trial"}, content={"question": "Why?", "answer": "a"})
    assert not send(first, trial) and "trial" not in str(exported(project, "all"))
    assert [pair["right"] for pair in practice["pairs"]] == [True, True]
    sizes = [len(clip["pairs"]) for clip in work]
    assert sum(sizes[:-1]) < 10 <= sum(sizes)
    assert first.post("/api/finish").json() == {
        "code": "C0 DE",
        "returnTo": "https://app.prolific.com/submissions/complete?cc=C0%20DE",
    }
    while clip := next_clip(second):
        send(second, event(clip, "skip"))
    assert "code" not in second.post("/api/finish").json()
    work_through(client)
    assert second.post("/api/finish").json()["code"] == "C0 DE"


def test_a_workers_flag_takes_a_clip_from_them_alone(project, client):
    first, second = crowd(project, client, 2)
    clip = next_clip(first)
    send(first, event(clip, "flag", note="blurred"))
    assert (
        lease(first, with_skipped=True)["clips"][0]["id"] != clip["id"] == next_clip(second)["id"]
    )


def test_the_preview_changes_nothing(project, client):
    before = exported(project, "all")
    for _ in range(2):
        client.post("/preview")
        client.headers["ClipQuiz-Preview"] = "1"
        clip, *_ = work_through(client)
        send(
            client,
            event(
                clip,
                "write",
                {"id": random.randbytes(4).hex()},
                content={"question": "Why?", "answer": "a"},
            ),
        )
        assert clip["pairs"][0]["agreement"] is None and client.post("/api/finish").json()["code"]
        del client.headers["ClipQuiz-Preview"]
    assert exported(project, "all") == before


def test_blind_answers_and_blank_clips_are_measured(project, client):
    (worker,) = crowd(project, client, 1, blind_share=1)
    clip = next_clip(worker)
    for pair, answer in zip(
        clip["pairs"], [clip["pairs"][0]["content"]["answer"], "zebra"], strict=False
    ):
        assert pair["blind"]
        send(
            worker,
            event(clip, "blind", pair, answer=answer, seconds=5),
            event(clip, "accept", pair, seconds=5),
        )
    send(worker, event(clip, "skip"))
    set_campaign(project, scratch_share=1)
    blank = next_clip(worker)
    assert (blank["kind"], blank["pairs"]) == ("scratch", [])
    send(
        worker,
        event(
            blank, "write", {"id": "own"}, content={"question": "Why?", "answer": "a"}, seconds=60
        ),
    )
    report = project.summaries.get(Report.of)
    assert (report.sway()["same_blind"], report.sway()["accepted_after"]) == (0.5, 1)
    assert [report.pairs_per_hour(kind) for kind in ("work", "scratch")] == pytest.approx([360, 60])
    assert lease(client, prefer=blank["id"])["clips"][0]["id"] == blank["id"]


def test_alpha_is_krippendorffs(project, client):
    # Two coders on four pairs: observed disagreement 1/4, expected 2 * 5 * 3 / (8 * 7).
    sides = (["accept", "accept", "reject", "accept"], ["accept", "accept", "reject", "reject"])
    for worker, opinions in zip(crowd(project, client, 2, verdicts_per_pair=2), sides, strict=True):
        clip = next_clip(worker)
        for pair, opinion in zip(clip["pairs"], opinions, strict=False):
            say(worker, clip, pair, opinion)
    report = project.summaries.get(Report.of)
    assert report.alpha == pytest.approx(1 - 0.25 / (30 / 56))
    assert [each["agreement"] for each in report.workers] == [None, 0.75, 0.75]


def test_the_browser_searches_and_acts_on_many(project, client):
    clip = next_clip(client)
    first, second, *_ = clip["pairs"]
    send(client, edit(clip, first, answer="100% teal"))
    for text, found in (("TEAL 100%", 1), ("%", 1), ("teal zebra", 0)):
        assert client.get("/dataset/", params={"text": text}).text.count('name="keys"') == found

    send(
        client,
        event(clip, "write", {"id": "own"}, content={"question": HOSTILE, "answer": '"><i>'}),
    )
    page = client.get("/dataset/", params={"text": "<script>"}).text
    assert "${6*7}" in page and "<script>alert" not in page and "<i>" not in page

    def act(action):
        client.post("/dataset/", data={"action": action, "keys": [first["id"], second["id"]]})
        return [record_of(project, pair)["status"] for pair in (first, second)]

    assert (
        act("accept") == ["edited", "accepted"]
        and record_of(project, first)["answer"] == "100% teal"
    )
    assert act("reopen") == ["edited", "pending"]
    assert act("reject") == ["rejected", "rejected"]
