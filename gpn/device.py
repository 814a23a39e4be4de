"""Choosing where, and at what precision, the networks run."""

import os
import shutil
import timeit
from dataclasses import dataclass
from pathlib import Path

import torch


@dataclass(frozen=True)
class Device:
    torch_device: torch.device
    dtype: torch.dtype
    name: str
    note: str = ""  # why a GPU that is present is not used

    @property
    def is_gpu(self) -> bool:
        return self.torch_device.type != "cpu"

    def room_for(self, bytes_each: float, most: int) -> int:
        """Return the size of a batch that fills half of a GPU's free memory. A CPU takes one."""
        if self.torch_device.type != "cuda":
            return min(most, 1 + self.is_gpu)
        return max(1, min(most, int(torch.cuda.mem_get_info()[0] / 2 / bytes_each)))

    def autocast(self) -> torch.autocast:
        mixed = self.dtype != torch.float32
        return torch.autocast(self.torch_device.type, self.dtype if mixed else None, enabled=mixed)

    def describe(self) -> str:
        return f"{self.name}, {str(self.dtype).removeprefix('torch.')}. {self.note}".strip()


def choose_device(*, allow_gpu: bool = True) -> Device:
    if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        return _cpu(_why_gpu_is_hidden())
    if not allow_gpu:
        return _cpu("The GPU is not used: use_gpu is false in the project's settings.")
    try:
        gpu = _gpu()
        # A build without kernels for this card fails only when one is launched.
        torch.ones(2, device=gpu.torch_device, dtype=gpu.dtype).sum().item()
    except RuntimeError as error:
        return _cpu(f"The GPU is not used: {str(error).splitlines()[0]}")
    return gpu


def _gpu() -> Device:
    if not torch.cuda.is_available():
        return Device(torch.device("mps"), torch.float16, "Apple GPU")
    native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    dtype = torch.bfloat16 if native_bf16 else torch.float16
    return Device(torch.device("cuda"), dtype, torch.cuda.get_device_name())


def _cpu(note: str) -> Device:
    # Timed, because most CPUs accept bfloat16 but only some run it in hardware.
    faster = _layer_seconds(torch.bfloat16) < 0.8 * _layer_seconds(torch.float32)
    dtype = torch.bfloat16 if faster else torch.float32
    return Device(torch.device("cpu"), dtype, f"CPU ({torch.get_num_threads()} threads)", note)


def _layer_seconds(dtype: torch.dtype) -> float:
    inputs, weight = torch.ones(256, 768, dtype=dtype), torch.ones(768, 768, dtype=dtype)
    return min(timeit.repeat(lambda: inputs @ weight.T, number=1, repeat=10))


def _why_gpu_is_hidden() -> str:
    reinstall = "docs/install.md says how to get a build that suits it."
    if shutil.which("nvidia-smi"):
        if torch.version.cuda is None:
            return f"An NVIDIA driver is present, but this PyTorch has no CUDA. {reinstall}"
        if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) in ("", "-1"):
            return f"The NVIDIA GPU is hidden by CUDA_VISIBLE_DEVICES={visible!r}."
        return (
            f"An NVIDIA driver is present, but it offers no GPU to PyTorch's CUDA "
            f"{torch.version.cuda}. The driver may be too old: {reinstall}"
        )
    if Path("/dev/kfd").exists():
        return f"An AMD GPU is present, but this PyTorch cannot use it. {reinstall}"
    return ""
