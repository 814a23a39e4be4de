"""The network's sizes, and the switches of the paper's baselines and ablations."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Design:
    width: int = 256
    word_width: int = 128
    history_width: int = 128
    most_words: int = 20_000
    dropout: float = 0.15  # of features and decoder outputs

    # cooperative: the description's loss reaches both agents through their hidden states.
    # separate: each agent imitates people, and Q-BOT learns to describe from their ten pairs.
    # basic: Q-BOT describes from the given pairs alone. answerer: A-BOT describes.
    training: Literal["cooperative", "separate", "basic", "answerer"] = "cooperative"
    dialog_weight: float = 1.0  # of the questions' and answers' loss; the paper's is 0
    words_weight: float = 1.0  # of describing from decoded words; the paper's is 0
    copying: bool = True  # of the caption's words into answers, and theirs into the description

    attention: Literal["multi-modal", "intra-modal", "none"] = "multi-modal"  # over the history
    full_update: bool = True
    initial_states: bool = True
    caption: bool = True
    audio: bool = True
    answerer_history: bool = True
