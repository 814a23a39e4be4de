"""The page that goes with an export: what it holds, and who wrote and confirmed it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from app.project import Project
from app.wording import count

_WHO = {
    "accepted": "Confirmed unchanged by a person",
    "edited": "Corrected by a person",
    "written": "Written by a person",
    "imported": "Imported as confirmed",
}


class Card:
    def __init__(self, holds: Sequence[str]) -> None:
        self._holds = holds
        self.pairs = self.dialogs = 0
        self.left_out = ""
        self._kinds: Counter[tuple[str, str, str, str]] = Counter()
        self._videos: set[str] = set()
        self._judged_twice = False

    def noting(self, records: Iterable[dict[str, Any]], split: str) -> Iterator[dict[str, Any]]:
        for record in records:
            is_dialog = "rounds" in record
            self.dialogs, self.pairs = self.dialogs + is_dialog, self.pairs + (not is_dialog)
            for each in (
                filter(None, (*record["rounds"], record["description"])) if is_dialog else [record]
            ):
                self._kinds[split, each["type"], each["origin"], each["status"]] += 1
            self._videos.add(record["video"])
            self._judged_twice |= len(record.get("reviewers", ())) > 1
            yield record

    def summary(self) -> str:
        numbers = {"pairs": self.pairs, "dialogs": self.dialogs}
        said = [count(number, kind[:-1]) for kind, number in numbers.items() if number]
        return " and ".join(said) or f"0 {self._holds[0]}"

    def text(self, project: Project) -> str:
        splits, types, sources = Counter[str](), Counter[str](), Counter[str]()
        for (split, kind, origin, status), pairs in self._kinds.items():
            splits[split] += pairs
            types[_plain(kind)] += pairs
            sources[f"{_plain(origin)} | {_WHO.get(status, f'Not confirmed: {status}')}"] += pairs
        parts = [
            "# Video questions and answers",
            f"{self.summary()} on {count(len(self._videos), 'video')}, made with ClipQuiz."
            + " Below, each round and description counts as a pair." * bool(self.dialogs),
            _table("Split", splits) if len(splits) > 1 else "",
            _table("Type", types),
            _table("First written by | Then", sources),
            f"`gpn:vN` is version N of the project's model, which is now built on "
            f"{_plain(project.line.base_model.rpartition('/')[2])}. "
            "`server:NAME` is another model, and `dialog:vN` a version of the two agents.",
            self._agreement(project),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _agreement(self, project: Project) -> str:
        if not self._judged_twice:
            return "No pair was judged by two people, so their agreement is not known."
        from app.campaign_report import alpha as krippendorffs_alpha

        with project.db.read() as connection:
            alpha = krippendorffs_alpha(connection)
        figure = "undefined, as all verdicts were alike" if alpha is None else f"{alpha:.2f}"
        return (
            f"Krippendorff's alpha over the project's verdicts (accept, edit, reject) is {figure}."
        )


def _plain(text: str) -> str:
    return f"`{' '.join(text.replace('`', ' ').replace('|', ' ').split())}`"


def _table(heading: str, counts: Counter[str]) -> str:
    rule = "|---" * (heading.count("|") + 2) + "|"
    rows = (f"| {name} | {pairs:,} |" for name, pairs in counts.most_common())
    return "\n".join([f"| {heading} | Pairs |", rule, *rows])
