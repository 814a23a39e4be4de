"""Agreement, refitted from labels given as verdicts through the review routes, on other clips."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from app.model_service import ranker_of
from app.project import Project
from app.ranking import refresh_ranking
from benchmarks.labels import labelled
from benchmarks.reviewer import event, next_clip, send, signed_in_client
from db import clips, pairs, versions
from gpn.calibration import calibration_error, reliability
from gpn.training.gate import auroc


def run(folder: Path, sheets: Path, verdicts: int) -> dict[str, Any]:
    """`sheets` holds labels of the project's pending pairs. The project is not changed."""
    good = {item["id"]: item["good"] for item in labelled(sheets)}
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(
            folder, Path(scratch, "p"), ignore=shutil.ignore_patterns("features")
        )
        project = Project(copy)
        with project.db.write() as connection:
            rows = clips.usable(connection)
            for row in rows:  # in the order added: best first would leave only the worst to test on
                clips.change(connection, row.id, priority=-row.id)
        client, given = signed_in_client(project), 0
        while given < verdicts and (clip := next_clip(client)):
            known = [pair for pair in clip["pairs"] if pair["id"] in good]
            send(client, event(clip, "skip"))
            send(client, *(event(clip, "accept" if good[p["id"]] else "reject", p) for p in known))
            given += len(known)
        refresh_ranking(project)
        with project.db.read() as connection:
            version = versions.live(connection, project.line)
            rest = [
                pair
                for row in rows
                for pair in pairs.of_clip(connection, row.id)
                if pair.status == "pending" and pair.key in good
            ]
        project.db.close()

    figures: dict[str, Any] = {"verdicts": given, "other_pairs": len(rest)}
    for name, weights in (("before", None), ("after", version.weights)):
        ranker = ranker_of(version.backbone, weights)
        scored = [(ranker.agreement(pair.signals), good[pair.key]) for pair in rest]
        figures[name] = {"error": calibration_error(reliability(scored)), "auroc": auroc(scored)}
    return figures
