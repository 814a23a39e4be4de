"""A scripted reviewer, who works through the real routes."""

import time
import uuid

from benchmarks.random_models import true_pairs
from benchmarks.reviewer import edit, event, lease, next_clip, send, signed_in_client
from gpn.video.drawing import Scene

__all__ = ["edit", "event", "lease", "next_clip", "send", "signed_in_client"]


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


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result
