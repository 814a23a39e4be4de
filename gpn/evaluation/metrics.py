"""Text metrics from pycocoevalcap, answer accuracy, and variety."""

import shutil
import subprocess
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge

from gpn.text import words

_METEOR_SECONDS = 600
Corpus = Mapping[int, list[str]]


def tokenised(text: str) -> str:
    """Lower-case words. This also removes the ||| and line breaks of METEOR's protocol."""
    return " ".join(words(text))


def question_scores(
    written: Sequence[str], references: Sequence[Sequence[str]]
) -> dict[str, float | None]:
    """Score each question against its references. A figure that is undefined is None."""
    truths, guesses = _corpora(written, references)
    bleu, _ = Bleu(4).compute_score(truths, guesses, verbose=0)
    # CIDEr weighs words by how few items have them, so one item gives all of them no weight.
    weighable = len(truths) > 1 and any(map(any, truths.values()))
    return {
        **{f"bleu_{order}": score for order, score in enumerate(bleu, 1)},
        "rouge_l": float(Rouge().compute_score(truths, guesses)[0]),
        "cider": float(Cider().compute_score(truths, guesses)[0]) if weighable else None,
        "meteor": _meteor(truths, guesses) if has_java() else None,
    }


def cider_of_each(written: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
    return Cider().compute_score(*_corpora(written, references))[1].tolist()


def spice(written: Sequence[str], references: Sequence[Sequence[str]]) -> float | None:
    """None unless its files are there, as merely making the scorer would download them."""
    from pycocoevalcap.spice import spice as scorer

    library = Path(scorer.__file__).with_name("lib")
    if len(list(library.glob("stanford-corenlp-3.6.0*.jar"))) < 2 or not has_java():
        return None
    return float(scorer.Spice().compute_score(*_corpora(written, references))[0])


def _corpora(written: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[Corpus, Corpus]:
    return (
        {index: list(map(tokenised, texts)) for index, texts in enumerate(references)},
        {index: [tokenised(text)] for index, text in enumerate(written)},
    )


def answer_accuracy(judged: Iterable[tuple[str, str, str]]) -> dict[str, Any]:
    """From (type, the answer given, the true one). As in ActivityNet-QA, they must be equal."""
    by_type = defaultdict(list)
    for question_type, given, true in judged:
        by_type[question_type].append(given == true)
    return {
        "answer_accuracy": fmean(right for marks in by_type.values() for right in marks),
        "answer_accuracy_by_type": {name: fmean(by_type[name]) for name in sorted(by_type)},
    }


def variety(questions: Sequence[str]) -> dict[str, Any]:
    distinct = len(set(map(tokenised, questions)))
    return {
        "distinct_questions": distinct / len(questions) if questions else None,
        "distinct_question_count": distinct,
        "questions": len(questions),
    }


def has_java() -> bool:
    # macOS has a `java` that only says how to install one.
    java = shutil.which("java")
    return bool(java and subprocess.run([java, "-version"], capture_output=True).returncode == 0)


class _Meteor(Meteor):
    def __del__(self) -> None:
        """The original waits for a lock that a failed run never gave back."""


def _meteor(truths: Corpus, guesses: Corpus) -> float | None:
    scorer = _Meteor()
    watchdog = threading.Timer(_METEOR_SECONDS, scorer.meteor_p.kill)
    watchdog.start()
    try:
        # An empty reference shifts the fields of its line.
        usable = {index: [text or "." for text in texts] for index, texts in truths.items()}
        return float(scorer.compute_score(usable, guesses)[0])
    except (OSError, ValueError):
        return None
    finally:
        watchdog.cancel()
        scorer.meteor_p.kill()
        with suppress(OSError):
            scorer.meteor_p.communicate()
