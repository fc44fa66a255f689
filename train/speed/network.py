"""A small CNN from the road's dense flow to speed, in camera heights a second, and how it is fitted."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from edge.perception.odometry.dense import FLOW_SHAPE

BATCH = 64
TYPICAL_SPEED = 10.0


class Reading(NamedTuple):
    speed: torch.Tensor
    log_std: torch.Tensor


class SpeedNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after, stride in ((3, 16, (1, 2)), (16, 24, (2, 2)), (24, 32, (2, 2))):
            layers += [nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
        cells = FLOW_SHAPE[0] // 4 * (FLOW_SHAPE[1] // 8)
        self.body = nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.2), nn.Linear(32 * cells, 48), nn.ReLU())
        self.speed, self.log_std = nn.Linear(48, 1), nn.Linear(48, 1)

    def forward(self, flow: torch.Tensor) -> Reading:
        features = self.body(flow.permute(0, 3, 1, 2))
        return Reading(self.speed(features), self.log_std(features))


def fit(flow: np.ndarray, heights_per_s: np.ndarray, steps: int) -> SpeedNetwork:
    """`flow` is (frames, variants, rows, columns, 3)."""
    torch.manual_seed(0)
    network, random = SpeedNetwork(), np.random.default_rng(0)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=max(steps, 10))
    for _ in range(steps):
        frames = random.integers(len(flow), size=BATCH)
        batch = flow[frames, random.integers(flow.shape[1], size=BATCH)].astype(np.float32)
        # Traffic may drive on the other side, the camera may record faster or slower, and the bonnet may be higher.
        batch[::2] = batch[::2, :, ::-1] * (-1, 1, 1)
        pace = np.exp(random.normal(0, 0.15, BATCH)).astype(np.float32)
        batch[..., :2] = np.arcsinh(np.sinh(batch[..., :2]) * pace[:, None, None, None])
        batch[: BATCH // 4, random.integers(7, FLOW_SHAPE[0]) :] = 0
        reading = network(torch.from_numpy(batch))
        error = (
            reading.speed[:, 0] * TYPICAL_SPEED - torch.from_numpy((heights_per_s[frames] * pace).astype(np.float32))
        ).abs()
        # The spread learns from the error but does not steer it, or the fast frames would be given up on.
        spread = reading.log_std[:, 0]
        loss = error.mean() + (spread + (error.detach() + 0.05) * 2**0.5 * torch.exp(-spread)).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        for parameter in network.speed.parameters():
            parameter *= TYPICAL_SPEED
    return network.eval()


def predict(network: SpeedNetwork, flow: np.ndarray) -> np.ndarray:
    with torch.no_grad():
        batches = torch.from_numpy(flow.astype(np.float32)).split(1024)
        return torch.cat([network(batch).speed[:, 0] for batch in batches]).numpy()
