"""Wrong options: ruled out by the pretester, fixed by reviewers, and marked until they are."""

import json

import pytest

from app.project import Project
from gpn.video.drawing import COLORS, Scene
from tests.conftest import clipquiz, exported, use_tiny_models
from tests.reviewing import edit, event, join, make_link, next_clip, send, signed_in_client


@pytest.fixture
def project(tmp_path, tiny_models, drawn_videos):
    use_tiny_models(tmp_path / "p", tiny_models)
    scene = Scene.random(0)
    asked = {f"What color is the {scene.thing}?": scene.color, "Is there a sun?": "yes"}
    asked |= {"What is on the ground?": "grass"}
    records = [{"video": "00.mp4", "question": q, "answer": a} for q, a in asked.items()]
    (tmp_path / "a.json").write_text(json.dumps(records))
    clipquiz(tmp_path / "p", "add", drawn_videos / "00.mp4")
    clipquiz(tmp_path / "p", "import", tmp_path / "a.json")
    clipquiz(tmp_path / "p", "propose", "--options")
    return Project(tmp_path / "p")


def rows(project):
    clipquiz(
        project.folder, "export", path := project.folder.with_name("a.jsonl"), "--format", "tvqa"
    )
    found = [json.loads(line) for line in path.read_text().splitlines()]
    return [
        ([row[f"a{n}"] for n in range(5) if n != row["answer_idx"]], row["options_checked"])
        for row in found
    ]


def test_only_options_that_a_reviewer_confirmed_are_marked_as_checked(project):
    clip = next_clip(client := signed_in_client(project))
    proposed = [each["content"]["answer"].split(" | ") for each in clip["pairs"]]
    assert rows(project) == [(each, False) for each in proposed] and proposed[1][0] == "no"
    color, sun, ground = clip["pairs"]
    assert not send(client, event(clip, "accept", color), event(clip, "reject", sun))
    for bad in ("sand | snow | mud", "sand | snow | mud | Grass", "sand | sand | mud | ice"):
        assert "4 different" in str(send(client, edit(clip, ground, answer=bad)))
    assert not send(client, edit(clip, ground, answer="sand|snow | mud | ice"))
    first, second, third = rows(project)
    assert first == (proposed[0], True) and not second[1]
    assert third == (["sand", "snow", "mud", "ice"], True)
    assert len(exported(project, "all")) == 3
    assert "for 0 clips" in clipquiz(project.folder, "propose", "--options").stdout


def test_an_answer_that_the_pretester_believes_is_not_offered_as_wrong(
    project, tmp_path, drawn_videos
):
    # Each clip's real colour is among the rivals, as the pair that was imported is false.
    scenes = {seed: Scene.random(seed) for seed in range(1, 9)}
    records = [
        {
            "video": f"{seed:02}.mp4",
            "question": f"What color is the {scene.thing}?",
            "answer": "tan",
        }
        for seed, scene in scenes.items()
    ]
    records += [records[0] | {"video": "absent", "answer": color} for color in COLORS]
    (tmp_path / "b.json").write_text(json.dumps(records))
    clipquiz(project.folder, "add", drawn_videos)
    clipquiz(project.folder, "import", tmp_path / "b.json")
    clipquiz(project.folder, "propose", "--options")
    offered = zip(scenes.values(), rows(project)[3:], strict=True)
    assert sum(scene.color in wrong for scene, (wrong, _) in offered) <= 1  # by chance, over 3


def test_a_pair_that_changes_gets_new_options_and_a_ruling_keeps_to_four(project):
    clip = next_clip(client := signed_in_client(project))
    ground, keys = clip["pairs"][2], {"keys": [exported(project)[2]["id"]]}
    send(client, event(clip, "accept", ground))
    for action in ("reject", "reopen"):
        client.post("/dataset/", data=keys | {"action": action})
    assert not rows(project)[2][1]
    assert "for 1 clip" in clipquiz(project.folder, "propose", "--options").stdout

    secret = make_link(project, verdicts_per_pair=2)
    send(client, event(clip, "accept", color := clip["pairs"][0]))
    other = join(client, secret, "other")
    send(other, event(next_clip(other), "reject", color))
    assert "four <b>wrong</b> options" in client.get("/adjudicate/").text
    ruling = {"key": color["id"], "question": "Why?", "answer": "just one"}
    assert client.post("/adjudicate/", data=ruling).status_code == 422
