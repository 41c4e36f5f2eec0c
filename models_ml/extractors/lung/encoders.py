"""Pretrained networks that turn a cube of Hounsfield units into one average-pooled vector."""

import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from models_ml.extractors.lung.checkpoints import kept_until_changed, loading

Encoder = Callable[[np.ndarray], np.ndarray]
"""(cubes, z, y, x) to (cubes, features)."""

WINDOW_HU = (-1000, 400)
_IMAGENET_MEAN, _IMAGENET_SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_VIEW_PIXELS, _NEIGHBOUR_SLICES = 96, 2


@kept_until_changed
def load_encoder(weights: Path, name: str, medicalnet_depth: int) -> Encoder:
    if name == "resnet18":
        network = _resnet(18, spatial_dims=2, n_input_channels=3, shortcut_type="B")
        with loading(weights, "encoder_weights", "timm's resnet18, as safetensors"):
            _fill(network, load_file(weights), head="fc.")
        return partial(_encode, network, _three_views)
    network = medicalnet(medicalnet_depth)
    with loading(weights, "encoder_weights", f"MedicalNet at `medicalnet_depth: {medicalnet_depth}`"):
        checkpoint = torch.load(weights, map_location="cpu", weights_only=True)
        _fill(network, checkpoint.get("state_dict", checkpoint), head="conv_seg.")
    return partial(_encode, network, _standardised)


def _resnet(depth: int, **layout: int | str) -> nn.Module:
    """With no weights yet, not even random ones."""
    with warnings.catch_warnings(action="ignore"):  # MONAI imports every optional library that it finds.
        from monai.networks.nets.resnet import ResNet, get_inplanes, resnet_params

    block, layers, *_ = resnet_params[f"resnet{depth}"]
    with torch.device("meta"):
        return ResNet(
            block, layers, get_inplanes(), conv1_t_stride=2, feed_forward=False, bias_downsample=False, **layout
        )


def medicalnet(depth: int) -> nn.Module:
    """MONAI's ResNet takes MedicalNet's weights, but strides in the last two stages, where MedicalNet dilates."""
    network = _resnet(depth, spatial_dims=3, n_input_channels=1, shortcut_type="A" if depth in (18, 34) else "B")
    for stage, dilation in (("layer3", 2), ("layer4", 4)):
        for module in network.get_submodule(stage).modules():
            if isinstance(module, nn.Conv3d):
                module.stride = (1, 1, 1)
                if module.kernel_size == (3, 3, 3):
                    module.dilation = module.padding = (dilation,) * 3
            elif isinstance(shortcut := getattr(module, "downsample", None), partial):
                shortcut.keywords["stride"] = 1
    return network


def _fill(network: nn.Module, weights: dict[str, torch.Tensor], head: str) -> None:
    """Every weight of the network, and none but the unused head's left over."""
    named = {key.removeprefix("module."): value for key, value in weights.items()}
    network.load_state_dict({key: value for key, value in named.items() if not key.startswith(head)}, assign=True)
    network.float().eval().to("cuda" if torch.cuda.is_available() else "cpu")


def _standardised(cube: torch.Tensor) -> torch.Tensor:
    """MedicalNet was trained on volumes scaled each to mean 0 and deviation 1."""
    return ((cube - cube.mean()) / cube.std().clamp(min=1))[None, None]


def _three_views(cube: torch.Tensor) -> torch.Tensor:
    """The axial, coronal and sagittal planes through the centre, with a slice on either side as the other colours."""
    slices = len(cube) // 2 + _NEIGHBOUR_SLICES * torch.arange(-1, 2)
    views = torch.stack([cube.flip(0).movedim(axis, 0)[slices] for axis in range(3)])
    views = nn.functional.interpolate(views, _VIEW_PIXELS, mode="bilinear")
    brightness = (views - WINDOW_HU[0]) / (WINDOW_HU[1] - WINDOW_HU[0])
    return (brightness - torch.tensor(_IMAGENET_MEAN)[:, None, None]) / torch.tensor(_IMAGENET_SD)[:, None, None]


@torch.inference_mode()
def _encode(network: nn.Module, prepare: Callable[[torch.Tensor], torch.Tensor], cubes: np.ndarray) -> np.ndarray:
    inputs = torch.cat([prepare(cube) for cube in torch.from_numpy(cubes).float().clamp(*WINDOW_HU)])
    # On a GPU, convolutions would otherwise round to 10 bits, and features would depend on the machine.
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        features = network(inputs.to(next(network.parameters()).device))
    return features.unflatten(0, (len(cubes), -1)).mean(dim=1).cpu().numpy()
