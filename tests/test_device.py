import pytest
import torch

from gpn.device import choose_device
from launch import torch_build

HAS_GPU = torch.cuda.is_available() or torch.backends.mps.is_available()


@pytest.mark.parametrize(
    ("system", "cuda", "capability", "build"),
    [
        ("Linux", 0, 0, "cpu"),
        ("Darwin", 0, 0, ""),
        ("Windows", 0, 0, ""),
        ("Linux", 13.0, 9.0, ""),
        ("Windows", 13.1, 8.9, "cu130"),
        ("Linux", 12.4, 8.0, "cu126"),
        ("Linux", 13.0, 6.1, "cu126"),  # CUDA 13 dropped cards before Turing
        ("Windows", 12.9, 12.0, "cu128"),
    ],
)
def test_the_launcher_picks_a_build_for_the_gpu(system, cuda, capability, build):
    assert torch_build(system, cuda, capability) == build


@pytest.mark.skipif(HAS_GPU, reason="needs a machine on which PyTorch finds no GPU")
@pytest.mark.parametrize(("cuda", "reason"), [(None, "has no CUDA"), ("13.0", "may be too old")])
def test_an_unused_gpu_is_explained(monkeypatch, cuda, reason):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("shutil.which", lambda program: program)
    monkeypatch.setattr("torch.version.cuda", cuda)
    assert reason in choose_device().describe()


@pytest.mark.gpu
@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_the_real_size_network_trains_on_the_gpu_in_mixed_precision():
    from benchmarks import gpu

    device, figures = choose_device(), gpu.run(steps=20)
    assert device.is_gpu and device.dtype != torch.float32
    assert figures["device"] == device.describe()
    assert figures["last_loss"] < 0.8 * figures["first_loss"]
    assert "use_gpu is false" in choose_device(allow_gpu=False).describe()
