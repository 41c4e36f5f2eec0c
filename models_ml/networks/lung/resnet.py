"""MONAI's 3D ResNet on a tumour crop."""

from collections.abc import Sequence

import torch
from monai.networks.nets.resnet import ResNet, resnet_params
from torch import Tensor, nn
from torch.nn import functional

LOWEST_HU, HIGHEST_HU = -1000, 400


class TumourResNet(nn.Module):
    def __init__(self, depth: int, width: int) -> None:
        super().__init__()
        block, layers, *_ = resnet_params[f"resnet{depth}"]
        stages = [width, 2 * width, 4 * width, 8 * width]
        # MONAI's first convolution has a stride of 1 unless told, which is eight times the work of a ResNet's.
        self.resnet = ResNet(block, layers, stages, n_input_channels=1, conv1_t_stride=2, num_classes=1)

    def forward(self, crops: Tensor) -> Tensor:
        """(patients, z, y, x) in Hounsfield units, to a logit for each. Only a batch becomes floats."""
        x = crops[:, None].clamp(LOWEST_HU, HIGHEST_HU).float()
        return self.resnet(x.sub_((HIGHEST_HU + LOWEST_HU) / 2).div_((HIGHEST_HU - LOWEST_HU) / 2))[:, 0]


def stacked(crops: Sequence[Tensor], shrink: int) -> Tensor:
    """Averaged down once, not in each epoch. At their full size they stay integers."""
    if shrink == 1:
        return torch.stack(list(crops))
    smaller = torch.empty(len(crops), *(side // shrink for side in crops[0].shape))
    for row, crop in zip(smaller, crops, strict=True):
        row.copy_(functional.avg_pool3d(crop[None].clamp(LOWEST_HU, HIGHEST_HU).float(), shrink)[0])
    return smaller
