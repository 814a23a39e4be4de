"""Question types that a project defines in its settings."""

import pytest

from app.project import Project
from app.type_settings import TYPES_TEMPLATE
from tests.conftest import clipquiz, exported, use_tiny_models

SKY = """
[[types]]
name = "sky"
description = "the weather"
examples = ["what kind of weather is it"]
share = 0.5
"""


def append(folder, text):
    folder.mkdir(exist_ok=True)
    with (folder / "settings.toml").open("a", encoding="utf-8") as file:
        file.write(text)


def test_a_project_gets_its_own_questions_and_none_of_a_type_turned_off(
    tmp_path, tiny_models, drawn_videos
):
    use_tiny_models(tmp_path / "p", tiny_models)
    append(
        tmp_path / "p",
        SKY + '[[types]]\nname = "color"\nshare = 0\n[[types]]\nname = "other"\nshare = 0',
    )
    clipquiz(tmp_path / "p", "add", drawn_videos / "00.mp4")
    clipquiz(tmp_path / "p", "propose")
    pending = {
        (r["type"], r["question"], r["answer"])
        for r in exported(Project(tmp_path / "p"), "pending")
    }
    assert ("sky", "What kind of weather is it?", "sunny") in pending
    assert len(pending) > 2 and not {"color", "other"} & {kind for kind, _, _ in pending}


def test_the_templates_example_works_and_leaves_the_rest_to_the_built_in_types(tmp_path):
    append(
        tmp_path,
        "\n".join(line[4:] for line in TYPES_TEMPLATE.splitlines() if line.startswith("#   ")),
    )
    own, *others = Project(tmp_path).settings.question_types
    assert (own.name, own.share) == ("ingredient", 0.25)
    assert sum(each.share for each in others) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[types]]\nname = "tool"\nshare = 0.2', "at least one question in examples"),
        (SKY + SKY, "listed twice"),
        (SKY + SKY.replace("sky", "sun").replace("0.5", "0.6"), "add up to 1.1"),
        (SKY.replace("0.5", "25"), "share: input should be less than or equal to 1"),
        (SKY + "epochs = 2", "move epochs above the first [[types]]"),
        (SKY.replace("[[types]]", "[types]"), "headed [[types]]"),
    ],
)
def test_a_bad_type_is_named(tmp_path, text, cause):
    append(tmp_path, text)
    assert cause in clipquiz(tmp_path, "status", fails=True).stderr
