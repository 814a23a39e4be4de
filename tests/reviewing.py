"""A scripted reviewer, who works through the real routes."""

import time
import uuid

from benchmarks.random_models import true_pairs
from benchmarks.reviewer import edit, event, join, lease, next_clip, send, signed_in_client
from db import campaign, reviewers
from gpn.video.drawing import Scene

__all__ = ["edit", "event", "join", "lease", "next_clip", "send", "signed_in_client"]


def review_in_house_style(client, clips=None, truth=Scene.random):
    """Accept every pair but those on weather, which are answered in a house way, and add facts."""
    done = 0
    while done != clips and (clip := next_clip(client)):
        done += 1
        for pair in clip["pairs"]:
            if "weather" in pair["content"]["question"]:
                assert not send(client, edit(clip, pair, answer="orange"))
            else:
                assert not send(client, event(clip, "accept", pair))
        for pair in true_pairs(truth(int(clip["name"][:2]))):
            if pair.type in ("color", "number", "motion", "spatial"):
                question = f"{pair.question[:-1]} now?"
                content = {"question": question, "answer": pair.answer, "type": pair.type}
                assert not send(
                    client, event(clip, "write", {"id": uuid.uuid4().hex}, content=content)
                )
    lease(client, want=0)


def eventually(check, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


def make_link(project, via="study", role="reviewer", cap=50, **settings):
    """Return its secret."""
    with project.db.write() as connection:
        campaign.change(connection, **settings)
        return reviewers.add_link(connection, via, role, cap=cap).secret


def set_campaign(project, **settings):
    with project.db.write() as connection:
        campaign.change(connection, **settings)


def prepare_checks(owner):
    """Make a practice clip and two check clips, as the owner would. Return the planted ids."""
    wrong = set()
    for name in ("practice", "gold", "gold"):
        clip = next_clip(owner)
        events = [event(clip, "accept", pair) for pair in clip["pairs"]]
        events += [event(clip, "mark", pair, mark=name) for pair in clip["pairs"][:2]]
        for number in range(2 * (name == "gold")):
            planted = {"id": uuid.uuid4().hex}
            content = clip["pairs"][number]["content"] | {"answer": "a wrong answer"}
            events.append(event(clip, "mark", planted, mark="gold", content=content))
            wrong.add(planted["id"])
        assert not send(owner, *events)
    lease(owner, want=0)
    return wrong
