import pytest
import torch

from gpn.backbone import Recipe
from gpn.device import choose_device
from gpn.errors import ModelError
from gpn.memory import by_clip
from gpn.training.loop import train
from launch import torch_build
from tests.tiny_models import EXACT_CPU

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
def test_the_real_size_networks_train_on_the_gpu_in_mixed_precision():
    from benchmarks import gpu

    device, figures = choose_device(), gpu.run(steps=20)
    assert device.is_gpu and device.dtype != torch.float32
    assert figures.pop("device") == device.describe()
    assert all(each["last_loss"] < 0.8 * each["first_loss"] for each in figures.values())
    assert all(0 < each["share_of_peak"]["training"] < 1 for each in figures.values())
    assert "use_gpu is false" in choose_device(allow_gpu=False).describe()


def test_the_gpu_benchmark_covers_every_network():
    from benchmarks import gpu, random_models

    figures = gpu.run(steps=1, size=random_models.TINY)
    assert figures.keys() == {
        "device",
        "pretrained",
        "compact",
        "pretrained-dialog",
        "compact-dialog",
    }
    assert figures["pretrained"]["times_as_fast_as_stock"].keys() == {"proposing", "training"}


def test_the_share_of_peak_is_arithmetic_over_time(monkeypatch):
    from benchmarks import gpu

    monkeypatch.setattr(gpu, "seconds", lambda work: 1.0)  # for one product of this size
    square = torch.ones(512, 512)
    assert gpu.share_of_peak(lambda: square @ square @ square, 8.0, EXACT_CPU) == 0.25


class Cramped:
    """Learns a mean, with memory for so many numbers at once."""

    def __init__(self, room):
        self.room, self.mean = room, torch.nn.Parameter(torch.zeros(()))

    def recipe(self):
        return Recipe([torch.arange(7.0) * step for step in range(1, 6)], 0.1)

    def parameters(self):
        return [self.mean]

    def losses(self, batch):
        if len(batch) > self.room:
            raise torch.OutOfMemoryError
        return {"error": (batch - self.mean).square().mean()}


def test_a_batch_that_does_not_fit_is_trained_on_in_parts_with_the_same_result():
    losses = [[step.loss for step in train(Cramped(room), EXACT_CPU)] for room in (7, 2)]
    assert losses[0] == pytest.approx(losses[1])
    with pytest.raises(ModelError, match="out of memory"):
        list(train(Cramped(0), EXACT_CPU))


def test_clips_that_do_not_fit_are_done_in_parts_and_in_order():
    def doubled(some):
        if len(some) > 2:
            raise torch.OutOfMemoryError
        return {clip: 2 * value for clip, value in some.items()}

    assert list(by_clip(doubled, dict(enumerate(range(7)))).values()) == list(range(0, 14, 2))
