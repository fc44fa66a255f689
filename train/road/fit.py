"""The resumable training loop. Accelerate runs it on a CPU, one GPU or several."""

import copy
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from safetensors.torch import load_file, save_file
from torch import nn
from torch.utils.data import DataLoader

from train.road.crops import Batch, CropBatches
from train.road.depthwise import use_quick_gradients
from train.road.loss import road_loss
from train.road.network import RoadNetwork
from train.road.samples import RoadSample

INPUT_WH = (640, 256)
CROP_WH = (320, 160)
WARM_UP_STEPS = 100
DECAY_SHARE = 0.6
WHOLE_PICTURE_SHARE = 0.13
AVERAGE_EVERY = 4
SAVE_EVERY = 100


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int = 32
    learning_rate: float = 2e-3
    compile: bool = False
    workers: int = 0

    def rate_at(self, step: int) -> float:
        """Flat, then falling: a run that is still in its flat part can be given more steps at no loss."""
        remaining = (self.steps - step) / (DECAY_SHARE * self.steps)
        return self.learning_rate * min(1.0, (step + 1) / min(WARM_UP_STEPS, self.steps), 0.01 + remaining)


def load_network(checkpoint: Path) -> RoadNetwork:
    network = RoadNetwork()
    network.load_state_dict(load_file(checkpoint))
    return network.eval()


def save_half_precision(network: nn.Module, path: Path) -> None:
    state = network.state_dict()
    save_file({key: (value.half() if value.ndim > 1 else value).contiguous() for key, value in state.items()}, path)


class Optimiser:
    """Muon for the backbone's and pyramid's dense kernels, AdamW for the rest."""

    def __init__(self, network: nn.Module) -> None:
        trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.kernels = [parameter for parameter in trained if parameter.ndim == 4 and min(parameter.shape[:2]) >= 32]
        # Muon takes only matrices; these share their memory with the channels-last kernels.
        self.matrices = [kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1) for kernel in self.kernels]
        others = [parameter for parameter in trained if all(parameter is not kernel for kernel in self.kernels)]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(self.matrices, weight_decay=0.03, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.0, fused=True),
        ]

    def step(self, rate: float) -> None:
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            assert kernel.grad is not None
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).reshape_as(matrix)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def fit(
    samples: Sequence[RoadSample], start: Path | None, schedule: Schedule, folder: Path, say: Callable[[str], None]
) -> Path | None:
    """Train from `start`, or from ImageNet's backbone, or on from where `folder`'s run stopped.

    Returns the averaged weights, or None in all processes but the main one.
    """
    accelerator = Accelerator()
    state_path, weights_path = folder / "state.pt", folder / "road.safetensors"
    network = load_network(start) if start else RoadNetwork(pretrained=not state_path.exists())
    network.to(accelerator.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    # ImageNet's first layers suit roads too, and their gradients would cost a third of each step.
    network.stem.requires_grad_(False).eval()
    average, optimiser, first_step = copy.deepcopy(network), Optimiser(network), 0
    parts: list[nn.Module | torch.optim.Optimizer] = [network, average, *optimiser.parts]
    if state_path.exists():
        first_step, states = torch.load(state_path, map_location=accelerator.device, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    if schedule.compile and accelerator.device.type == "cpu":
        use_quick_gradients(network)
    model = accelerator.prepare(network)
    forward = torch.compile(model, dynamic=False) if schedule.compile else model
    half = (
        torch.cuda.is_bf16_supported() if accelerator.device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
    )
    batches = _batches(samples, schedule, first_step, seed=first_step * 1024 + accelerator.process_index)
    history, since = [], time.monotonic()
    for step, batch in zip(range(first_step, schedule.steps), batches, strict=False):
        batch = send_to_device(batch, accelerator.device)
        with torch.autocast(accelerator.device.type, torch.bfloat16, enabled=half):
            outputs = forward(batch.pictures / 255)
        losses = road_loss(outputs, batch)
        accelerator.backward(sum(losses.values()))
        accelerator.clip_grad_norm_(network.parameters(), 10.0)
        optimiser.step(schedule.rate_at(step))
        network.zero_grad()
        history.append(torch.stack(list(losses.values())).detach())
        if step % AVERAGE_EVERY == 0:
            _blend(average, network, share=max(0.02, 10 / (10 + step)))
        if accelerator.is_main_process and ((step + 1) % SAVE_EVERY == 0 or step + 1 == schedule.steps):
            folder.mkdir(parents=True, exist_ok=True)
            torch.save((step + 1, [part.state_dict() for part in parts]), state_path.with_suffix(".part"))
            state_path.with_suffix(".part").replace(state_path)
            save_half_precision(average, weights_path)
            means = zip(losses, torch.stack(history).mean(0), strict=True)
            pace = f"{(time.monotonic() - since) / len(history):.2f} s a step"
            say(f"step {step + 1}/{schedule.steps}, {pace}: " + ", ".join(f"{name} {mean:.3f}" for name, mean in means))
            history, since = [], time.monotonic()
    return weights_path if accelerator.is_main_process else None


def _batches(samples: Sequence[RoadSample], schedule: Schedule, first_step: int, seed: int) -> Iterator[Batch]:
    """Small crops learn fastest. The last steps see whole pictures, as the daemon will."""

    def loader(size_wh: tuple[int, int], batch_size: int, whole: bool) -> Iterator[Batch]:
        batches = CropBatches(samples, size_wh, batch_size, seed, whole)
        return iter(DataLoader(batches, batch_size=None, num_workers=schedule.workers))

    crops = loader(CROP_WH, schedule.batch_size, whole=False)
    for _ in range(first_step, int(schedule.steps * (1 - WHOLE_PICTURE_SHARE))):
        yield next(crops)
    yield from loader(INPUT_WH, max(2, schedule.batch_size * 3 // 8), whole=True)


@torch.no_grad()
def _blend(average: nn.Module, network: nn.Module, share: float) -> None:
    for mean, value in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
        if mean.is_floating_point():
            mean.lerp_(value, share)
