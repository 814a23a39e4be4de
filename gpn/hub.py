"""Finding a pretrained model on disk, after downloading it once if need be."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import SafetensorError
from tqdm import tqdm

from gpn.device import Device
from gpn.errors import ModelUnavailable
from gpn.records import Report, report_nothing

# No pickled weights, and none of the exports that model authors keep in subfolders.
_FILES = {
    "allow_patterns": ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"],
    "ignore_patterns": ["*/*"],
}


@dataclass(frozen=True)
class ModelFiles:
    folder: Path
    identity: str  # changes with the weights; names cached features and adapters
    announce: Callable[[], None] = lambda: None

    def load(self, kind: str, device: Device, processor: str = "AutoProcessor") -> tuple[Any, Any]:
        """Return the model and its processor, by the names of their `transformers` classes."""
        with self.loading() as transformers:
            model = getattr(transformers, kind).from_pretrained(self.folder, dtype=device.dtype)
            reader = getattr(transformers, processor).from_pretrained(self.folder)
        return model.to(device.torch_device), reader

    @contextmanager
    def loading(self) -> Iterator[ModuleType]:
        """Yield `transformers`, which takes seconds to import, and explain a failure to load."""
        self.announce()
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            yield transformers
        except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
            raise ModelUnavailable(
                f"The model in {self.folder} cannot be loaded: {error}"
            ) from error


def fetch_model(name: str, report: Report = report_nothing) -> ModelFiles:
    """Resolve a folder or a Hugging Face name. A model already on disk needs no network."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        try:
            folder = _snapshot(name, report)
        except Exception as error:
            reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
            raise ModelUnavailable(
                f"The model {name} is not a folder and could not be downloaded. "
                f"Check its name and your connection. ({reason})"
            ) from error
    weights = sorted(folder.glob("*.safetensors"))
    if not weights:
        raise ModelUnavailable(f"The model {name} has no .safetensors weights.")
    identity = f"{re.sub(r'[^A-Za-z0-9.]+', '-', Path(name).name)}-{_mark(weights)}"
    return ModelFiles(folder, identity, lambda: report(f"Loading {name}", 0, 0))


def _snapshot(name: str, report: Report) -> Path:
    options: dict[str, Any] = _FILES
    with suppress(LocalEntryNotFoundError):
        return Path(snapshot_download(name, local_files_only=True, **options))

    class Reporting(tqdm):
        def close(self) -> None:  # would report once more, even after a cancellation
            self.disable = True

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            # Of the hub's bars, this one counts the bytes on disk.
            if self.total and self.desc.startswith("Reconstruct"):
                report(f"Downloading {name} (MB)", self.n // 10**6, self.total // 10**6)

    report(f"Downloading {name}", 0, 0)
    return Path(snapshot_download(name, tqdm_class=Reporting, **options))


def _mark(weights: list[Path]) -> str:
    """Hash slices from all through the weights: reading gigabytes would delay every start."""
    digest = hashlib.sha256()
    for path in weights:
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size, max(1, size // 64)):
                file.seek(offset)
                digest.update(file.read(4096))
    return digest.hexdigest()[:10]
