"""What an owner can choose about the networks. Importing this loads none of them."""

from dataclasses import dataclass

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
DEFAULT_RANKING_MODEL = "google/siglip2-base-patch16-224"
BACKBONES = ("pretrained",)
MIN_GATE_VIDEOS = 3  # held-out videos with people's text, for a version to go live by itself


@dataclass(frozen=True)
class ModelOptions:
    model: str = DEFAULT_MODEL
    ranking_model: str = DEFAULT_RANKING_MODEL
    use_gpu: bool = True


@dataclass(frozen=True)
class TrainingOptions:
    epochs: int = 3
    learning_rate: float = 3e-4
    pseudo_label_weight: float = 0.3
    pretester_weight: float = 0.5  # the paper's lambda_a
    consistency_weight: float = 0.5  # the paper's lambda_c
    seed: int = 0
