"""What an owner can choose about the networks. Importing this loads none of them."""

from dataclasses import dataclass

from gpn.question_types import DEFAULT_TYPES, QuestionType

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
DEFAULT_RANKING_MODEL = "google/siglip2-base-patch16-224"
DEFAULT_CHECKING_MODEL = "Salesforce/blip-vqa-base"
MIN_GATE_VIDEOS = 3  # held-out videos with people's text, for a version to go live by itself
DEFAULT_TEXT_MODEL = "google-t5/t5-small"  # for the experiments' caption baselines
PRESETS = ("default", "paper")


@dataclass(frozen=True)
class Traits:
    summary: str
    works_untrained: bool
    clips_per_batch: int
    teacher: str  # the backbone whose confident pairs it takes as pseudo-labels
    long_shot: float = 0.3  # pairs below this agreement only fill a clip's list up to three


BACKBONES = {
    "pretrained": Traits("Pretrained: works with no labels", True, 1, teacher="pretrained"),
    "compact": Traits("Compact: fast, once it is trained", False, 64, "pretrained", long_shot=0.2),
}
# Each backbone also has a line of versions that hold dialogs. Its pretester scores their rounds.
DIALOG_BACKBONES = {
    "pretrained-dialog": Traits("Pretrained, for dialogs", True, 1, "pretrained-dialog"),
    "compact-dialog": Traits("Compact, for dialogs", False, 16, "pretrained-dialog"),
}
TRAITS = BACKBONES | DIALOG_BACKBONES
DEFAULT_BACKBONE = "pretrained"


@dataclass(frozen=True)
class ModelOptions:
    model: str = DEFAULT_MODEL
    ranking_model: str = DEFAULT_RANKING_MODEL
    checking_model: str = DEFAULT_CHECKING_MODEL
    hearing_model: str = "openai/whisper-base"
    use_gpu: bool = True
    use_int8: bool = True
    compact_preset: str = "default"
    frame_model: str = "timm/resnet50.a1_in1k"
    object_detector: str = "facebook/detr-resnet-50"
    question_types: tuple[QuestionType, ...] = DEFAULT_TYPES

    def base_model(self, backbone: str) -> str:
        """Name what a backbone's versions are built on, and cannot be used without."""
        if backbone in ("pretrained", "pretrained-dialog"):
            return self.model
        if backbone == "compact-dialog":
            return f"{self.ranking_model} and {self.hearing_model}"
        if self.compact_preset == "paper":
            return f"{self.frame_model} and {self.object_detector}"
        return self.ranking_model


@dataclass(frozen=True)
class TrainingOptions:
    epochs: int = 3  # this and the rate are LoRA's
    learning_rate: float = 3e-4
    pseudo_label_weight: float = 0.3
    pretester_weight: float = 0.5  # the paper's lambda_a
    consistency_weight: float = 0.5  # the paper's lambda_c
    compact_steps: int = 3000  # at most
    seed: int = 0

    def weight_of(self, source: str | None) -> float:
        return {"human": 1, "accepted": 1, "pseudo": self.pseudo_label_weight}.get(source or "", 0)
