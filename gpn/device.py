"""Choosing where, and at what precision, the networks run."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import torch


@dataclass(frozen=True)
class Device:
    torch_device: torch.device
    dtype: torch.dtype
    name: str
    note: str = ""  # why a GPU that is present is not used
    int8: bool = False  # for the frozen layers of pretrained models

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
        numbers = str(self.dtype).removeprefix("torch.") + " and int8" * self.int8
        return f"{self.name}, {numbers}. {self.note}".strip()


def choose_device(*, allow_gpu: bool = True, allow_int8: bool = True) -> Device:
    if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        return _cpu(_why_gpu_is_hidden(), allow_int8)
    if not allow_gpu:
        return _cpu("The GPU is not used: use_gpu is false in the project's settings.", allow_int8)
    try:
        gpu = _gpu()
        # A build without kernels for this card fails only when one is launched.
        torch.ones(2, device=gpu.torch_device, dtype=gpu.dtype).sum().item()
    except RuntimeError as error:
        return _cpu(f"The GPU is not used: {str(error).splitlines()[0]}", allow_int8)
    return gpu


def _gpu() -> Device:
    if not torch.cuda.is_available():
        return Device(torch.device("mps"), torch.float16, "Apple GPU")
    native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    dtype = torch.bfloat16 if native_bf16 else torch.float16
    return Device(torch.device("cuda"), dtype, torch.cuda.get_device_name())


def _cpu(note: str, allow_int8: bool) -> Device:
    # Most CPUs accept bfloat16, but only these run it in hardware.
    has = torch.cpu.get_capabilities().get
    native = has("avx512_bf16") or has("amx_bf16") or (has("bf16") and sys.platform == "linux")
    int8 = bool(allow_int8 and has("avx2") and not native)
    dtype = torch.bfloat16 if native else torch.float32
    return Device(
        torch.device("cpu"), dtype, f"CPU ({torch.get_num_threads()} threads)", note, int8
    )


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
