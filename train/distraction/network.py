"""A pretrained MobileNetV4, cut into a frozen front and a tail that learns, and arranged to train quickly on a CPU."""

import copy
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.errors import UserError
from train.distraction.frames import LABELS
from train.road.network import BACKBONE


class _FrozenDepthwise(torch.autograd.Function):
    """Its gradient as a forward convolution, which on a CPU is several times quicker than torch's own."""

    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
        context.save_for_backward(features, weight)
        context.stride = stride
        return functional.conv2d(features, weight, bias, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        (features, weight), stride = context.saved_tensors, context.stride
        if stride > 1:
            gradient, sparse = torch.zeros_like(features), gradient
            gradient[:, :, ::stride, ::stride] = sparse
        by_features = functional.conv2d(gradient, weight.flip(2, 3), None, 1, weight.shape[-1] // 2, groups=len(weight))
        return by_features, None, None, None


class FoldedConvolution(nn.Module):
    """With its batch norm, at ImageNet's statistics, folded in. Depthwise ones do not learn."""

    def __init__(self, convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
        super().__init__()
        self.stride, self.groups = convolution.stride[0], convolution.groups
        self.weight, self.gain, self.shift = convolution.weight, norm.weight, norm.bias
        self.register_buffer("mean", norm.running_mean)
        self.register_buffer("inverse_std", (norm.running_var + norm.eps).rsqrt())
        self.requires_grad_(self.groups == 1)

    def folded(self) -> tuple[Tensor, Tensor]:
        gain = self.gain * self.inverse_std
        return self.weight * gain[:, None, None, None], self.shift - self.mean * gain

    def forward(self, features: Tensor) -> Tensor:
        weight, bias = (part.to(features.dtype) for part in self.folded())
        if self.groups > 1:
            return _FrozenDepthwise.apply(features, weight, bias, self.stride)
        if weight.shape[-1] == self.stride == 1:
            return functional.linear(features.permute(0, 2, 3, 1), weight.flatten(1), bias).permute(0, 3, 1, 2)
        return functional.conv2d(features, weight, bias, self.stride, weight.shape[-1] // 2)

    def plain(self) -> nn.Conv2d:
        weight, bias = self.folded()
        outputs, inputs, size, _ = weight.shape
        plain = nn.Conv2d(inputs * self.groups, outputs, size, self.stride, size // 2, groups=self.groups)
        plain.load_state_dict({"weight": weight, "bias": bias})
        return plain


class Head(nn.Linear):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.mean((2, 3)).float())


def front_and_tail(frozen_share: float, pretrained: bool = True) -> tuple[nn.Sequential, nn.Sequential]:
    try:
        backbone = timm.create_model(BACKBONE, pretrained=pretrained).to(memory_format=torch.channels_last)
    except (OSError, RuntimeError) as error:
        raise UserError(f"cannot fetch timm/{BACKBONE} from huggingface.co: {error}") from error
    stem = nn.Sequential(backbone.conv_stem, backbone.bn1)
    layers = nn.Sequential(stem, *(block for stage in backbone.blocks for block in stage))
    for layer in list(layers.modules()):
        children = list(layer.named_children())
        for (name, convolution), (norm_name, norm) in zip(children, children[1:], strict=False):
            if isinstance(convolution, nn.Conv2d):
                setattr(layer, name, FoldedConvolution(convolution, norm))
                setattr(layer, norm_name, nn.ReLU() if isinstance(norm.act, nn.ReLU) else norm.act)
    head = Head(backbone.num_features, len(LABELS))
    nn.init.zeros_(head.weight)
    frozen = round(frozen_share * len(layers))
    return layers[:frozen].requires_grad_(False), nn.Sequential(*layers[frozen:], head)


def for_export(front: nn.Module, tail: nn.Module) -> nn.Module:
    network = copy.deepcopy(nn.Sequential(front, tail))
    for layer in list(network.modules()):
        for name, child in layer.named_children():
            if isinstance(child, FoldedConvolution):
                setattr(layer, name, child.plain())
    return network.eval()
