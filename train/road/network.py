"""The road network: one mobile backbone, a light pyramid, and heads at stride 8."""

from typing import NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.labels import GROUPS, OBJECT_LABELS, SCENE_TAGS

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
WIDTH = 64
RARE_LOGIT = -4.6


class RoadOutputs(NamedTuple):
    """Maps are channels-last logits, one cell per 8 input pixels. `edge.perception.road.decoding` reads them."""

    scores: Tensor
    classes: Tensor
    offsets: Tensor
    sizes: Tensor
    lines: Tensor
    drivable: Tensor
    tags: Tensor


def _conv(inputs: int, outputs: int, kernel: int = 1, groups: int = 1, relu: bool = True) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU() if relu else nn.Identity())


def _separable(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(_conv(inputs, inputs, kernel, groups=inputs, relu=False), _conv(inputs, outputs))


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")


class RoadNetwork(nn.Module):
    """Takes channels-last BGR pictures in 0..1 whose sides are multiples of 32."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        _fold_normalisation(backbone)
        stages = backbone.get_submodule("blocks")
        assert isinstance(stages, nn.Sequential)
        self.stem = nn.Sequential(backbone.get_submodule("conv_stem"), backbone.get_submodule("bn1"), stages[0])
        self.stride8, self.stride16, self.stride32 = stages[1], stages[2], stages[3]
        self.lateral32 = _conv(128, 96)
        self.lateral16 = _conv(96, 96)
        self.merge16 = _separable(96, WIDTH, 5)
        self.lateral8 = _conv(64, WIDTH)
        self.merge8 = _separable(WIDTH, WIDTH)
        self.object_tower = _conv(WIDTH, WIDTH, 3)
        self.surface_tower = _separable(WIDTH, 32)
        self.scores = nn.Conv2d(WIDTH, len(GROUPS), 1)
        self.classes = nn.Conv2d(WIDTH, len(OBJECT_LABELS), 1)
        self.offsets = nn.Conv2d(WIDTH, 2, 1)
        self.sizes = nn.Conv2d(WIDTH, 2, 1)
        # Four values a cell: its 2x2 quarters.
        self.lines = nn.Conv2d(32, 4, 1)
        self.drivable = nn.Conv2d(32, 4, 1)
        self.tags_from_peaks = nn.Linear(len(OBJECT_LABELS), len(SCENE_TAGS))
        self.tags_from_context = nn.Linear(96, len(SCENE_TAGS))
        self._initialise_heads()

    @torch.no_grad()
    def _initialise_heads(self) -> None:
        biases = {self.scores: RARE_LOGIT, self.classes: RARE_LOGIT, self.offsets: 0.0, self.sizes: 1.0}
        for head, bias in biases.items():
            assert head.bias is not None
            head.weight.normal_(std=0.01)
            head.bias.fill_(bias)
        self.tags_from_peaks.weight.copy_(1.5 * torch.eye(len(SCENE_TAGS), len(OBJECT_LABELS)))
        self.tags_from_peaks.bias.fill_(1.0)

    def forward(self, pictures: Tensor) -> RoadOutputs:
        fine = self.stride8(self.stem(pictures.permute(0, 3, 1, 2)))
        middle = self.stride16(fine)
        coarse = self.lateral32(self.stride32(middle))
        middle = self.merge16(self.lateral16(middle) + _doubled(coarse))
        fine = self.merge8(self.lateral8(fine) + _doubled(middle))
        objects, surface = self.object_tower(fine), self.surface_tower(fine)
        classes = self.classes(objects)
        peaks = functional.max_pool2d(classes, classes.shape[2:]).flatten(1)
        tags = self.tags_from_peaks(peaks) + self.tags_from_context(coarse.mean((2, 3)))
        maps = (
            self.scores(objects), classes, self.offsets(objects), self.sizes(objects),
            self.lines(surface), self.drivable(surface),
        )  # fmt: skip
        return RoadOutputs._make([*(head.permute(0, 2, 3, 1) for head in maps), tags])


@torch.no_grad()
def _fold_normalisation(backbone: nn.Module) -> None:
    """Make the first layer take the camera's own BGR pixels, so that the board converts nothing."""
    weight, running_mean = backbone.get_parameter("conv_stem.weight"), backbone.get_buffer("bn1.running_mean")
    mean = torch.tensor(timm.data.IMAGENET_DEFAULT_MEAN).view(1, 3, 1, 1)
    weight /= torch.tensor(timm.data.IMAGENET_DEFAULT_STD).view(1, 3, 1, 1)
    running_mean += (weight * mean).sum((1, 2, 3))
    weight.copy_(weight.flip(1))
