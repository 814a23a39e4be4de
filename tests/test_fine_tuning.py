import json
from functools import partial

import pytest

from app.errors import AppError
from app.fine_tuning import fine_tune
from app.jobs import Job, cancel
from app.model_service import ModelService
from app.project import Project
from app.proposing import keep_reviewers_supplied
from app.training_plan import make_plan, request_fine_tune
from db import jobs, versions
from gpn.video.drawing import Scene
from tests.conftest import clipquiz, exported, use_tiny_models, write_settings
from tests.reviewing import edit, event, lease, next_clip, review_in_house_style, send


def live_version(project):
    return json.loads(clipquiz(project.folder, "status", "--json").stdout)["live_version"]


def run_job(project, between_steps):
    work = partial(fine_tune, ModelService(project), between_steps=between_steps)
    return Job(project, request_fine_tune(project)).run(work)


def add_new_clips(project, tmp_path, seeds):
    write_settings(project.folder, **vars(project.settings) | {"pairs_per_clip": 20})
    for seed in seeds:
        Scene.random(seed).write(tmp_path / f"new/{seed}.mp4", seconds=2, frames_per_second=5)
    clipquiz(project.folder, "add", tmp_path / "new")


def weather_answers(project, origin):
    pending = exported(project, "pending")
    return {r["answer"] for r in pending if "weather" in r["question"] and r["origin"] == origin}


def test_with_too_few_verdicts_it_says_how_many_more(project):
    assert "20 more confirmed pairs" in clipquiz(project.folder, "train", fails=True).stderr


def test_verdicts_become_labels(project, client, tiny_models):
    clip = next_clip(client)
    kept, replaced, reworded, retyped, wrong, bad, *_ = clip["pairs"]
    send(
        client,
        event(clip, "accept", kept),
        edit(clip, replaced, answer="teal"),
        edit(clip, reworded, answer=f"{reworded['content']['answer']} indeed"),
        edit(clip, retyped, type="temporal"),
        event(clip, "reject", wrong, reason="wrong_answer"),
        event(clip, "reject", bad, reason="bad_question"),
    )
    (planned,) = (each for each in make_plan(project, project.line) if each.clip_id == clip["id"])

    def sources(pair):
        question = pair["content"]["question"]
        return [label.source for label in planned.labels if label.pair.question == question]

    assert [sources(pair) for pair in (kept, replaced, reworded, retyped, wrong, bad)] == [
        ["accepted"],
        ["human", "wrong"],
        ["human"],
        ["accepted"],
        ["wrong"],
        [],
    ]
    assert [accepted for _, accepted in planned.judged] == [True] + [False] * 5


def test_pseudo_labels_are_confident_few_and_never_held_out(project, client, tiny_models):
    review_in_house_style(client, clips=3)
    use_tiny_models(project.folder, tiny_models, pseudo_label_threshold=0)
    plan = make_plan(Project(project.folder), project.line)
    trained = [label for each in plan if not each.held_out for label in each.labels]
    pseudo = [each for each in plan for label in each.labels if label.source == "pseudo"]
    assert len(pseudo) == sum(label.confirmed for label in trained) > 0
    assert not any(each.held_out for each in pseudo)


def test_corrections_are_learned_go_live_and_can_be_rolled_back(project, client, tmp_path):
    review_in_house_style(client)
    curated = exported(project)
    add_new_clips(project, tmp_path, range(50, 54))
    clipquiz(project.folder, "propose")
    assert weather_answers(project, "gpn:v0") == {"sunny"}
    held = next_clip(client)

    assert "Version 1 is now live" in clipquiz(project.folder, "train").stdout
    clipquiz(project.folder, "propose")
    assert weather_answers(project, "gpn:v1") == {"orange"}
    untouched = {r["id"] for r in exported(project, "pending") if r["origin"] == "gpn:v0"}
    assert untouched == {pair["id"] for pair in held["pairs"]}
    assert exported(project) == curated

    lease(client, want=0)
    clipquiz(project.folder, "rollback")
    clipquiz(project.folder, "propose")
    assert live_version(project) == 0 and not weather_answers(project, "gpn:v1")
    assert "no earlier version" in clipquiz(project.folder, "rollback", fails=True).stderr


def test_bad_verdicts_are_learned_but_do_not_go_live(project, client):
    review_in_house_style(client, truth=lambda seed: Scene.random(seed + 1000))
    message = clipquiz(project.folder, "train").stdout
    assert "better at what people wrote" in message and "do not clearly fit" in message
    assert live_version(project) == 0


def test_accepted_pairs_alone_cannot_promote_but_the_owner_can(project, client):
    while clip := next_clip(client):
        send(client, *(event(clip, "accept", pair) for pair in clip["pairs"]))
    assert "not live. It cannot be judged yet" in clipquiz(project.folder, "train").stdout
    assert live_version(project) == 0
    clipquiz(project.folder, "promote", 1)
    assert live_version(project) == 1
    with project.db.read() as connection:
        assert [change.how for change in versions.history(connection, project.line)] == ["hand"]
    assert "no version 7" in clipquiz(project.folder, "promote", 7, fails=True).stderr


def test_a_cancelled_fine_tune_leaves_no_version(project, client):
    review_in_house_style(client)
    with pytest.raises(AppError, match="Cancelled"):
        run_job(project, partial(cancel, project, "train"))
    with project.db.read() as connection:
        assert len(versions.of_line(connection, project.line)) == 1
        assert jobs.latest(connection, "train").state == "cancelled"


def test_an_interrupted_fine_tune_resumes(project, client, monkeypatch):
    monkeypatch.setattr("gpn.training.loop._CHECKPOINT_SECONDS", -1)
    review_in_house_style(client)
    job_id = request_fine_tune(project)

    def steps():
        with project.db.read() as connection:
            return [point.step for point in jobs.loss_curve(connection, job_id)]

    def interrupt():
        if len(steps()) == 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(project, interrupt)
    seen = []
    assert "is now live" in run_job(project, lambda: seen.append(len(steps())))
    assert min(seen) == 10 and steps() == list(range(1, max(seen) + 1))


def test_reviewers_are_kept_supplied_during_a_fine_tune(project, client, tmp_path):
    review_in_house_style(client)
    add_new_clips(project, tmp_path, range(50, 55))
    service = ModelService(Project(project.folder))
    work = partial(fine_tune, service, between_steps=partial(keep_reviewers_supplied, service))
    assert "is now live" in Job(project, request_fine_tune(project)).run(work)
    assert len({record["video"] for record in exported(project, "pending")}) == 3
    assert weather_answers(project, "gpn:v0") == {"sunny"}
