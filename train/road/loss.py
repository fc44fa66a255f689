"""The road network's loss. Each box is learnt by the nearby cells that already predict it best."""

import torch
from torch import Tensor
from torch.nn import functional

from edge.labels import GROUP_OF_LABEL, GROUPS, OBJECT_LABELS
from edge.perception.road.box_coding import STRIDE, centres_and_sizes
from train.road.crops import Batch
from train.road.network import RoadOutputs

REACH_CELLS = 2
CELLS_PER_BOX = 7
# Warnings rest on vehicles and people; lights and signs are many and only tagged.
GROUP_WEIGHTS = (1.0, 1.6, 1.0, 0.4, 0.4)


def road_loss(outputs: RoadOutputs, batch: Batch) -> dict[str, Tensor]:
    outputs = RoadOutputs._make(output.float() for output in outputs)
    boxes_known, lines_known, drivable_known = batch.known.unbind(1)
    tags_known = torch.cat([boxes_known[:, None].expand(-1, len(OBJECT_LABELS)), batch.known[:, 1:]], 1)
    return {
        **_object_losses(outputs, batch.boxes, boxes_known),
        # The masks leave out many more lines than they invent.
        "lines": 1.2 * _surface_loss(outputs.lines, batch.surface[:, 0], lines_known, entropy_weight=5, miss_weight=3),
        "drivable": 0.5 * _surface_loss(outputs.drivable, batch.surface[:, 1], drivable_known, entropy_weight=1.5),
        "tags": 1.2 * functional.binary_cross_entropy_with_logits(outputs.tags, batch.tags, tags_known),
    }


def _surface_loss(
    logits: Tensor, share: Tensor, known: Tensor, entropy_weight: float, miss_weight: float = 1.0
) -> Tensor:
    logits = functional.pixel_shuffle(logits.permute(0, 3, 1, 2), 2)[:, 0]
    known = known[:, None, None]
    entropy = functional.binary_cross_entropy_with_logits(logits, share, known * (1 + (miss_weight - 1) * share))
    guess, share = logits.sigmoid() * known, share * known
    dice = 1 - (2 * (guess * share).sum() + 1) / (guess.square().sum() + share.square().sum() + 1)
    return entropy_weight * entropy + dice


def _object_losses(outputs: RoadOutputs, rows: Tensor, known: Tensor) -> dict[str, Tensor]:
    _, height, width, _ = outputs.scores.shape
    device = rows.device
    labels = rows[:, 1].long()
    groups = torch.tensor(GROUP_OF_LABEL, device=device)[labels]
    true_centres, true_sizes = (rows[:, None, 2:4] + rows[:, None, 4:6]) / 2, rows[:, None, 4:6] - rows[:, None, 2:4]

    steps = torch.arange(-REACH_CELLS, REACH_CELLS + 1, device=device)
    cells_xy = (true_centres / STRIDE).long() + torch.cartesian_prod(steps, steps)
    last_xy = torch.tensor([width - 1, height - 1], device=device)
    apart = ((cells_xy + 0.5) * STRIDE - true_centres).abs() / (true_sizes / 2).clamp(min=0.8 * STRIDE)
    eligible = ((cells_xy >= 0) & (cells_xy <= last_xy) & (apart < 1)).all(2)
    cells_xy = cells_xy.clamp(min=0).minimum(last_xy)
    cells = (rows[:, :1].long() * height + cells_xy[..., 1]) * width + cells_xy[..., 0]

    log2_sizes = outputs.sizes.reshape(-1, 2)[cells]
    centres, sizes = centres_and_sizes(cells_xy, outputs.offsets.reshape(-1, 2)[cells], log2_sizes.clamp(max=8))
    iou, giou = _overlaps(centres, sizes, true_centres, true_sizes)
    scores, classes = outputs.scores.reshape(-1, len(GROUPS)), outputs.classes.reshape(-1, len(OBJECT_LABELS))

    with torch.no_grad():
        nearness = (-apart.square().sum(2)).exp()
        fitness = eligible * nearness * (iou + 0.05) ** 3 * scores[cells, groups[:, None]].sigmoid().sqrt()
        fitness = fitness / fitness.amax(1, keepdim=True).clamp(min=1e-12)
        fitness *= fitness >= fitness.topk(CELLS_PER_BOX).values[:, -1:]
        # A cell that two boxes want goes to the one that needs it more.
        claims = scores.new_zeros(len(scores)).scatter_reduce(0, cells.flatten(), fitness.flatten(), "amax")
        fitness *= fitness >= claims[cells]
        quality = fitness.sqrt() * (iou * (fitness > 0)).amax(1, keepdim=True).clamp(min=0.1).sqrt()
        group_weights = torch.tensor(GROUP_WEIGHTS, device=device)
        weights = quality * group_weights[groups, None]
        total = weights.sum().clamp(min=1)
        cell_known = known.repeat_interleave(height * width)[:, None]

    size_error = (log2_sizes - (true_sizes / STRIDE).log2()).abs().sum(2)
    centre_error = ((centres - true_centres).abs() / (true_sizes + STRIDE)).sum(2)
    return {
        "scores": 2.0 * (_focal(scores, cells, groups, quality) * cell_known * group_weights).sum() / total,
        "classes": 0.5 * (_focal(classes, cells, labels, quality) * cell_known).sum() / total,
        "boxes": ((2.0 * (1 - giou) + 0.2 * size_error + 0.5 * centre_error) * weights).sum() / total,
    }


def _focal(logits: Tensor, cells: Tensor, channels: Tensor, quality: Tensor) -> Tensor:
    """Quality focal loss: a score learns how good its box is, and easy cells count little."""
    places = (cells * logits.shape[1] + channels[:, None]).flatten()
    target = logits.new_zeros(logits.numel()).scatter_reduce(0, places, quality.flatten(), "amax").view_as(logits)
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return entropy * (logits.sigmoid() - target).square()


def _overlaps(centres: Tensor, sizes: Tensor, true_centres: Tensor, true_sizes: Tensor) -> tuple[Tensor, Tensor]:
    low, high = centres - sizes / 2, centres + sizes / 2
    true_low, true_high = true_centres - true_sizes / 2, true_centres + true_sizes / 2
    shared = (high.minimum(true_high) - low.maximum(true_low)).clamp(min=0).prod(-1)
    union = sizes.prod(-1) + true_sizes.prod(-1) - shared
    hull = (high.maximum(true_high) - low.minimum(true_low)).prod(-1)
    return shared / union, shared / union - (hull - union) / hull
