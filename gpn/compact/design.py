"""The compact network's sizes, and the switches of its ablations."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    width: int = 256
    layers: int = 2
    heads: int = 4
    feed_forward: int = 1024
    dropout: float = 0.1

    # A factor of the fusion that is switched off is replaced by ones.
    frames: bool = True
    objects: bool = True
    controller: bool = True
    answer_proposal: bool = True  # off: questions only, with no pretester either

    # The paper leaves these two open.
    reverse_kl: bool = False
    detach_proposal: bool = True

    # Beyond the paper: questions follow a chosen answer, several to a type, in words that the
    # ranking model finds in the clip; and vocabularies keep words that were seen only once.
    extended: bool = False

    # Experiments need only one of the two.
    train_generator: bool = True
    train_answerer: bool = True
