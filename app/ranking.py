"""Teaching the agreement from verdicts. This takes milliseconds and needs no network."""

from app.model_service import ranker_of
from app.project import Project
from app.queue_order import rebalance
from db import clips, pairs, verdicts, versions

_VERDICTS_FITTED = 20_000  # the latest
_CLIPS_RERANKED = 50  # just ahead of the reviewers; the rest when their turn nears


def refresh_ranking(project: Project) -> None:
    with project.db.read() as connection:
        version = versions.live(connection, project.line)
        latest = verdicts.last_id(connection)
        due = latest > version.fitted_through
        judged = pairs.judged_signals(connection, version.id, _VERDICTS_FITTED) if due else []
        stale = [
            clip.id
            for clip in clips.next_in_queue(connection, _CLIPS_RERANKED)
            if clip.version_id == version.id and clip.ranked_through < latest
        ]
    if not due and not stale:
        return
    if due:
        rebalance(project)
    ranker = ranker_of(
        version.backbone, version.prior_weights if due else version.weights
    ).refitted([(pair.signals, pair.status == "accepted") for pair in judged])
    with project.db.write() as connection:
        versions.change(connection, version.id, weights=ranker.weights, fitted_through=latest)
        for clip_id in stale:
            if clips.is_in_queue(connection, clip_id):  # a leased clip never changes
                agreements = {
                    pair.id: {"agreement": ranker.agreement(pair.signals)}
                    for pair in pairs.of_clip(connection, clip_id)
                    if pair.status == "pending" and pair.version_id == version.id and pair.signals
                }
                pairs.change(connection, agreements)
                clips.change(connection, clip_id, ranked_through=latest)
        clips.recount(connection, stale)
