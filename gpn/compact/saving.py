"""A small network's files: its weights, and the description from which it is built."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from gpn.errors import ModelError

_WEIGHTS = "compact.safetensors"
_DESCRIPTION = "compact.json"
Described = TypeVar("Described")


def save_model(folder: Path, model: nn.Module, description: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Cloned, as a GPU keeps an LSTM's weights in one buffer.
    (folder / _WEIGHTS).write_bytes(
        save({name: part.clone() for name, part in model.state_dict().items()})
    )
    (folder / _DESCRIPTION).write_bytes(TypeAdapter(type(description)).dump_json(description))


@contextmanager
def reading(folder: Path, kind: type[Described]) -> Iterator[tuple[Described, dict[str, Tensor]]]:
    """Build the model within the block, so that weights which do not fit it are explained too."""
    try:
        description = TypeAdapter(kind).validate_json((folder / _DESCRIPTION).read_bytes())
        yield description, load((folder / _WEIGHTS).read_bytes())
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"The model version in {folder} is damaged: {error}") from error
