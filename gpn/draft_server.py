"""Drafts from a server that speaks OpenAI's chat protocol, such as vLLM, llama.cpp or Ollama."""

import base64
import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import openai
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gpn.errors import ModelError
from gpn.feature_cache import FRAMES_PER_CLIP
from gpn.question_types import QuestionType, infer_type
from gpn.records import Clip, Pair

# Not OPENAI_API_KEY: a key meant for one company must not go to whichever server is named.
KEY_VARIABLE = "CLIPQUIZ_SERVER_KEY"
_RETRIES = 3
_MOST_PAIRS = 12
_LONGEST_SIDE = 512
_REQUEST = """These are {frames} evenly spaced frames of one video, in order. Write {count} varied \
question-answer pairs about the video. Each question must be settled by what is seen, must not be \
answerable without it, and must not ask who a real person is. Keep answers short, and mix \
"yes" and "no".

The types, with the share wanted of each:
{types}

Reply with a JSON array only: [{{"type": "...", "question": "...", "answer": "..."}}]. A question \
about one moment also has "frame", that frame's number from 1."""


class _Draft(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    question: str = Field(min_length=1, max_length=300)
    answer: str = Field(min_length=1, max_length=300)
    type: str = ""
    frame: int | None = Field(None, ge=1, le=FRAMES_PER_CLIP)


class DraftServer:
    def __init__(
        self, address: str, model: str, types: Sequence[QuestionType], *, seconds: float
    ) -> None:
        self._address, self._model = address, model
        self._types = [each for each in types if each.share]
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{KEY_VARIABLE} holds characters that no key has.")
        self._client = openai.OpenAI(
            base_url=address,
            api_key=key or "none",
            timeout=seconds,
            max_retries=_RETRIES,
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            # A redirect would send the frames to a server that the owner has not named.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def draft(self, clip: Clip) -> list[Pair]:
        """Return the well-formed pairs of the server's reply, which may be none."""
        pairs = []
        for draft in _drafts_in(self._reply(clip)):
            named = draft.type in {each.name for each in self._types}
            span = clip.around_frame(draft.frame - 1, FRAMES_PER_CLIP) if draft.frame else None
            kind = draft.type if named else infer_type(draft.question)
            pairs.append(Pair(draft.question, draft.answer, kind, span, drafter=self._model))
        return pairs[:_MOST_PAIRS]

    def _reply(self, clip: Clip) -> str:
        types = "\n".join(
            f"- {each.name} ({each.share:.0%}): {each.description}"
            + "".join(f" Example: {example}" for example in each.examples)
            for each in self._types
        )
        request = _REQUEST.format(frames=FRAMES_PER_CLIP, count=_MOST_PAIRS, types=types)
        content: list[Any] = [
            *map(_attached, clip.read_frames(clip.times(FRAMES_PER_CLIP))),
            {"type": "text", "text": request},
        ]
        # Nothing that the server says goes into a message, which is stored: it may echo the key.
        try:
            response = self._client.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": content}], max_tokens=1500
            )
            return str(response.choices[0].message.content or "")
        except openai.APITimeoutError:
            problem = "took too long. If it is just slow, raise server_seconds"
        except openai.APIConnectionError:
            problem = "cannot be reached"
        except openai.APIStatusError as error:
            problem = f"answered with status {error.status_code}{_hint(error.status_code)}"
        except (ValueError, TypeError, LookupError, AttributeError):
            problem = "did not answer as an OpenAI-compatible server does"
        raise ModelError(f"The server at {self._address} {problem}.") from None


def _hint(status: int) -> str:
    if status in (401, 403):
        return f". Put its key in the environment variable {KEY_VARIABLE}"
    if status == 429:
        return ", too many requests"
    return ". Check server_url and server_model" if status < 500 else ""


def _attached(frame: Any) -> dict[str, Any]:
    picture, encoded = Image.fromarray(frame), io.BytesIO()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.save(encoded, "JPEG", quality=85)
    address = f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": address}}


def _drafts_in(reply: str) -> Iterator[_Draft]:
    """Models wrap their JSON in prose and get cut off, so each innermost object is read alone."""
    for text in re.findall(r"\{[^{}]*\}", reply):
        try:
            yield _Draft.model_validate(json.loads(text))
        except (ValueError, ValidationError):
            continue
