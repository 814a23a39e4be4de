"""Having the pretester choose wrong options for confirmed pairs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from app.model_service import ModelService
from app.records import pair_of
from app.scoring import score_pairs
from app.wrong_options import AnswerPool
from db import clips, options, pairs
from db.database import Record
from db.schema import CURATED
from gpn.errors import VideoError

_CANDIDATES = 10
_RULED_OUT_BELOW = 0.25  # agreement
_ANSWERS_DRAWN_FROM = 5000


def propose_options(service: ModelService, version: Record, lacking: Sequence[Record]) -> int:
    with service.project.db.read() as connection:
        clip = clips.get(connection, lacking[0].clip_id)
        assert clip is not None  # clips are never removed
        pool = AnswerPool(options.answers_by_type(connection, _ANSWERS_DRAWN_FROM))
        own = pairs.of_clip(connection, clip.id)
    true_here = {pair.answer for pair in own if not pair.part and pair.status in CURATED}
    for row in lacking:
        pair = pair_of(row)
        rivals = pool.rivals(row.key, pair.type, pair.answer, true_here)
        others = [replace(pair, answer=answer) for answer in islice(rivals, _CANDIDATES)]
        try:
            right, *scored = score_pairs(service, version, clip, [pair, *others])
        except VideoError as error:
            service.set_aside(clip, error)
            return 0
        # Where the pretester doubts every answer, a low agreement alone rules nothing out.
        limit = min(_RULED_OUT_BELOW, right.agreement)
        # Of those ruled out, the likeliest without the video; then the least likely with it.
        scored.sort(key=lambda each: (max(each.agreement, limit), -each.blind_chance))
        with service.project.db.write() as connection:
            options.add(
                connection, row, [each.pair.answer for each in scored[: options.COUNT]], version
            )
    return 1
