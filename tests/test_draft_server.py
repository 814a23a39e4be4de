"""Drafts from an OpenAI-compatible server: here, one of our own on loopback."""

import json
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.project import Project
from app.training_plan import make_plan
from gpn.options import BACKBONES
from tests.conftest import clipquiz, exported, use_tiny_models, write_settings
from tests.reviewing import event, next_clip, send, signed_in_client

KEY = "key-for-this-test"
GOOD = [
    {"type": "color", "question": "Which colour is the grass here?", "answer": "green"},
    {"type": "made up", "question": "How many suns shine at the end?", "answer": 1, "frame": 5},
]


def completion(text):
    return 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": text}}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers, body))
        status, text = (
            self.server.replies.pop(0) if self.server.replies[1:] else self.server.replies[0]
        )
        if status is None:
            return time.sleep(2)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", "/moved")
        self.end_headers()
        return self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("CLIPQUIZ_SERVER_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.replies = [], [completion(json.dumps(GOOD))]
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def propose(tmp_path, tiny_models, drawn_videos, server, monkeypatch):
    # The tiny pretester has never met the server's words, and would drop them as long shots.
    monkeypatch.setitem(BACKBONES, "pretrained", replace(BACKBONES["pretrained"], long_shot=0))

    def run(fails=False, videos=1, **settings):
        named = {"server_url": server.url, "server_model": "big", "pairs_per_clip": 20}
        use_tiny_models(tmp_path / "p", tiny_models, **named | settings)
        clipquiz(tmp_path / "p", "add", *sorted(drawn_videos.iterdir())[:videos])
        result = clipquiz(tmp_path / "p", "propose", fails=fails)
        served = [
            r for r in exported(Project(tmp_path / "p"), "pending") if r["origin"] == "server:big"
        ]
        return result, served

    return run


def test_its_drafts_are_ranked_beside_the_local_ones_and_learned_from(propose, server, tmp_path):
    _, served = propose()
    assert {(r["type"], r["answer"], r["start"]) for r in served} == {
        ("color", "green", 0),
        ("number", "1", 3.2),
    }
    assert all(0 < record["agreement"] < 1 for record in served)
    ((path, headers, body),) = server.seen
    assert (path, headers["Authorization"], body["model"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "big",
    )
    assert [part["type"] for part in body["messages"][0]["content"]] == ["image_url"] * 5 + ["text"]

    project = Project(tmp_path / "p")
    clip = next_clip(client := signed_in_client(project))
    assert len(clip["pairs"]) > len(served)
    send(client, *(event(clip, "accept", pair) for pair in clip["pairs"]))
    assert GOOD[0]["question"] in [
        label.pair.question for label in make_plan(project, project.line)[0].labels
    ]


def test_nothing_is_sent_unless_the_settings_name_a_server(propose, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    propose(server_url="", server_model="")
    assert not server.seen


def test_openais_own_key_is_never_sent(propose, server, monkeypatch):
    monkeypatch.delenv("CLIPQUIZ_SERVER_KEY")
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    propose()
    assert "private" not in str(server.seen[0][1])


def test_rate_limits_and_a_slow_reply_are_waited_out(propose, server):
    server.replies[:0] = [(429, "{}"), (None, ""), (503, "{}")]
    assert len(propose(server_seconds=1)[1]) == 2 and len(server.seen) == 4


def test_whole_pairs_are_taken_from_a_chatty_or_broken_reply(propose, server):
    bad = '{"question": "No answer?"}, {"question": "When?", "answer": "now", "frame": 9}, {oops}'
    server.replies = [
        completion(f'Sure!\n```json\n[{bad}, {json.dumps(GOOD[0])}, {{"question": "Cut o')
    ]
    assert [record["answer"] for record in propose()[1]] == ["green"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((401, json.dumps({"error": f"{KEY} is wrong"})), "CLIPQUIZ_SERVER_KEY"),
        ((429, "{}"), "too many requests"),
        ((307, ""), "status 307"),
        ((None, ""), "took too long"),
        ((200, "<html>"), "did not answer as"),
        ((200, '{"choices": []}'), "did not answer as"),
    ],
)
def test_a_failing_server_is_a_clear_error_that_loses_nothing_and_keeps_no_key(
    propose, server, tmp_path, reply, cause
):
    working, server.replies = server.replies, [reply]
    result, _ = propose(fails=True, server_seconds=0.1)
    assert cause in result.stderr and KEY not in result.output
    assert {path for path, _, _ in server.seen} == {"/v1/chat/completions"}
    assert not any(
        KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )
    server.replies = working
    assert len(propose()[1]) == 2


def test_a_server_that_never_writes_a_pair_is_reported(propose, server):
    server.replies = [completion("I cannot see images.")]
    assert "replies held no pairs" in propose(fails=True, videos=4)[0].stderr


@pytest.mark.parametrize(
    "url", ["localhost:8000", "http://me:secret@host/v1", "http://host/v1?key=secret"]
)
def test_an_address_holds_no_secret(tmp_path, url):
    write_settings(tmp_path, server_url=url, server_model="big")
    message = clipquiz(tmp_path, "status", fails=True).stderr
    assert "must be like" in message and "secret" not in message
