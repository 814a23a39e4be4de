"""LoRA adapters on one shared base model, so that proposing can go on during a fine-tune."""

import json
import warnings
from pathlib import Path

from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from peft import set_peft_model_state_dict as set_adapter_weights
from peft.tuners.lora import LoraLayer
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from gpn.errors import ModelError, require_same_base
from gpn.pretrained.answer_style import AnswerStyle

_RANK = 16
_WEIGHTS = "adapter.safetensors"
_DESCRIPTION = "adapter.json"


def adapted_layers(decoder: nn.Module) -> dict[str, nn.Module]:
    """Adapting the upper half only halves the backward pass."""
    linear = [each for each in decoder.named_modules() if isinstance(each[1], nn.Linear)]
    return dict(linear[len(linear) // 2 :])


class Adapters:
    """Named slots. Filling a slot drops what it held."""

    def __init__(self, decoder: nn.Module, base_identity: str) -> None:
        self._decoder = decoder
        self._base_identity = base_identity
        self._layers: list[LoraLayer] = []
        self._active: str | None = None
        self._targets = list(adapted_layers(decoder))

    def create(self, slot: str) -> list[nn.Parameter]:
        """Fill the slot with an adapter that changes nothing yet, in float32 for training."""
        parameters = self._inject(slot, _RANK, self._targets)
        for parameter in parameters:
            parameter.data = parameter.data.float()
        return parameters

    def save(self, slot: str, folder: Path, style: AnswerStyle) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _WEIGHTS).write_bytes(
            save(get_peft_model_state_dict(self._decoder, adapter_name=slot))
        )
        description = {"base": self._base_identity, "rank": _RANK, "targets": self._targets}
        description["style"] = vars(style)
        (folder / _DESCRIPTION).write_text(json.dumps(description), encoding="utf-8")

    def load(self, slot: str, folder: Path) -> AnswerStyle:
        try:
            description = json.loads((folder / _DESCRIPTION).read_bytes())
            weights = load_file(folder / _WEIGHTS)
        except (OSError, ValueError, SafetensorError) as error:
            raise ModelError(f"The model version in {folder} is damaged: {error}") from error
        require_same_base(folder, description["base"], self._base_identity)
        self._inject(slot, description["rank"], description["targets"])
        set_adapter_weights(self._decoder, weights, adapter_name=slot)
        return AnswerStyle(**description["style"])

    def activate(self, slot: str | None) -> None:
        if slot != self._active:
            for layer in self._layers:
                layer.set_adapter([] if slot is None else slot)
            self._active = slot

    def _inject(self, slot: str, rank: int, targets: list[str]) -> list[nn.Parameter]:
        self.activate(None)
        for layer in self._layers:
            layer.delete_adapter(slot)
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets)
        with warnings.catch_warnings(action="ignore"):  # PEFT warns of any second adapter
            inject_adapter_in_model(config, self._decoder, adapter_name=slot)
        self._layers = [part for part in self._decoder.modules() if isinstance(part, LoraLayer)]
        self._active = slot
        return [value for name, value in self._decoder.named_parameters() if f".{slot}." in name]
