"""MONAI's 3D ResNet on a tumour crop."""

from monai.networks.nets.resnet import ResNet, resnet_params
from torch import Tensor, nn
from torch.nn import functional

LOWEST_HU, HIGHEST_HU = -1000, 400


class TumourResNet(nn.Module):
    def __init__(self, depth: int, width: int, shrink: int) -> None:
        super().__init__()
        block, layers, *_ = resnet_params[f"resnet{depth}"]
        stages = [width, 2 * width, 4 * width, 8 * width]
        # MONAI's first convolution has a stride of 1 unless told, which is eight times the work of a ResNet's.
        self.resnet = ResNet(block, layers, stages, n_input_channels=1, conv1_t_stride=2, num_classes=1)
        self.shrink = shrink

    def forward(self, crops: Tensor) -> Tensor:
        """(patients, z, y, x) in Hounsfield units, as integers, to a logit for each. Only a batch becomes floats."""
        x = (crops[:, None].float().clamp(LOWEST_HU, HIGHEST_HU) - LOWEST_HU) / (HIGHEST_HU - LOWEST_HU)
        return self.resnet(functional.avg_pool3d(2 * x - 1, self.shrink))[:, 0]
