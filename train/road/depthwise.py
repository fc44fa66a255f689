"""A quicker gradient for depthwise convolutions on a CPU.

oneDNN has no vector kernels for these gradients at 5x5 or at stride 2, where it spends over half of a training
step. Written as a forward convolution and a plain sum, which torch.compile vectorises, they cost a twentieth.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def _pad(features: Tensor, pad: int) -> Tensor:
    return functional.pad(features, (0, 0, pad, pad, pad, pad)).contiguous()


# Left to itself the compiler fuses the padding into the sum as masked loads, which is five times slower.
_opaque_pad = torch.library.custom_op("dashwatch::pad", _pad, mutates_args=())
_opaque_pad.register_fake(_pad)


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor, stride: int) -> Tensor:
        context.save_for_backward(features, weight)
        context.stride = stride
        return functional.conv2d(features, weight, None, stride, weight.shape[-1] // 2, groups=len(weight))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        (features, weight), stride = context.saved_tensors, context.stride
        size = weight.shape[-1]
        pad = size // 2
        spread = gradient
        if stride > 1:
            spread = torch.zeros_like(features)
            spread[:, :, ::stride, ::stride] = gradient
        by_features = functional.conv2d(spread, weight.flip(2, 3), None, 1, pad, groups=len(weight))
        padded = _opaque_pad(features.permute(0, 2, 3, 1), pad)
        windows = padded.unfold(1, size, stride).unfold(2, size, stride).permute(0, 4, 5, 1, 2, 3)
        by_weight = (windows.float() * gradient.permute(0, 2, 3, 1).float()[:, None, None]).sum((3, 4)).sum(0)
        return by_features, by_weight.permute(2, 0, 1)[:, None].to(weight.dtype), None


class _QuickDepthwise(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        return _Depthwise.apply(features, self.weight.to(features.dtype), self.stride[0])


def use_quick_gradients(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d) and layer.groups > 1 and (layer.kernel_size[0] > 3 or layer.stride[0] > 1):
            layer.__class__ = _QuickDepthwise
