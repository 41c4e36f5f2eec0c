import io
import urllib.error
from datetime import date
from unittest import mock

import huggingface_hub.constants
import lungmask.mask
import matplotlib.cbook
import numpy as np
import pydantic
import pytest
import SimpleITK as sitk
import torch
from lungmask.resunet import UNet
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

from models_ml.extractors.lung.encoders import load_encoder
from models_ml.extractors.lung.structures import find_structures
from models_ml.extractors.lung.unet import load_unet
from models_ml.extractors.lung.weights import LUNGMASK_URL, find_weights
from warehouse.config.lung import Lung
from warehouse.errors import StudyError

BLOCKS = {10: (1, 1, 1, 1), 18: (2, 2, 2, 2), 50: (3, 4, 6, 3)}


class MedicalNet:
    """The published network as plain functions. It draws each weight as it is needed, under the published key."""

    def __init__(self, depth):
        self.depth, self.weights, self.rng = depth, {}, torch.Generator().manual_seed(depth)

    def layer(self, x, conv, norm, width, kernel, stride=1, dilation=1):
        shape = (width, x.shape[1], kernel, kernel, kernel)
        weight = (torch.rand(shape, generator=self.rng) - 0.5) * (12 / np.prod(shape[1:])) ** 0.5
        mean, variance, scale, bias = torch.rand(4, width, generator=self.rng) + torch.tensor(
            [[-0.5], [0.5], [0.5], [-0.5]]
        )
        self.weights |= {f"{conv}.weight": weight, f"{norm}.weight": scale, f"{norm}.bias": bias}
        self.weights |= {f"{norm}.running_mean": mean, f"{norm}.running_var": variance}
        self.weights[f"{norm}.num_batches_tracked"] = torch.tensor(1)
        x = functional.conv3d(x, weight, None, stride, kernel // 2 * dilation, dilation)
        return functional.batch_norm(x, mean, variance, scale, bias)

    def block(self, x, name, width, stride, dilation):
        layers = [(width, 3, stride, dilation), (width, 3, 1, dilation)]
        if self.depth == 50:
            layers = [(width, 1), layers[0], (4 * width, 1)]
        y = x
        for number, layer in enumerate(layers, 1):
            y = self.layer(y.relu(), f"{name}.conv{number}", f"{name}.bn{number}", *layer)
        if y.shape != x.shape and self.depth == 18:
            x = functional.pad(x[..., ::stride, ::stride, ::stride], (0,) * 7 + (y.shape[1] - x.shape[1],))
        elif y.shape != x.shape:
            x = self.layer(x, f"{name}.downsample.0", f"{name}.downsample.1", y.shape[1], 1, stride)
        return (x + y).relu()

    def features(self, cube):
        x = torch.tensor(cube, dtype=torch.float32).clamp(-1000, 400)
        x = self.layer(((x - x.mean()) / x.std())[None, None], "conv1", "bn1", 64, 7, 2)
        x = functional.max_pool3d(x.relu(), 3, 2, 1)
        for stage, (stride, dilation) in enumerate([(1, 1), (2, 1), (1, 2), (1, 4)]):
            for block in range(BLOCKS[self.depth][stage]):
                x = self.block(x, f"layer{stage + 1}.{block}", 64 << stage, 1 if block else stride, dilation)
        return x.mean(dim=(2, 3, 4)).numpy()

    def save(self, path):
        """As the published files are: from DataParallel, in torch's old format."""
        state = {f"module.{key}": value for key, value in self.weights.items()}
        torch.save({"state_dict": state}, path, _use_new_zipfile_serialization=False)
        return path


CUBE = np.random.default_rng(0).integers(-1200, 800, (40, 40, 40))


@pytest.mark.parametrize(("depth", "width"), [(10, 512), (18, 512), (50, 2048)])
def test_medicalnet_computes_what_the_published_architecture_does(tmp_path, depth, width):
    published = MedicalNet(depth)
    expected = published.features(CUBE)
    path = published.save(tmp_path / "weights.pth")
    features = load_encoder(path, "medicalnet", depth)(CUBE[None])
    path.unlink()
    assert features.shape == (1, width)
    np.testing.assert_allclose(features, expected, rtol=1e-3, atol=1e-4)


def test_weights_load_strictly_and_afresh_when_their_file_changes(tmp_path):
    published, path = MedicalNet(10), tmp_path / "weights.pth"
    published.features(CUBE[:8, :8, :8])
    published.weights["conv_seg.0.weight"] = torch.zeros(2)
    assert load_encoder(published.save(path), "medicalnet", 10) is load_encoder(path, "medicalnet", 10)
    with pytest.raises(StudyError, match="MedicalNet at `medicalnet_depth: 18`"):
        load_encoder(path, "medicalnet", 18)
    with pytest.raises(StudyError, match="timm's resnet18"):
        load_encoder(path, "resnet18", 50)
    del published.weights["layer4.0.bn2.bias"]
    with pytest.raises(StudyError, match=r"Missing key.*layer4\.0\.bn2\.bias"):
        load_encoder(published.save(path), "medicalnet", 10)


@pytest.mark.parametrize("load", [load_unet, lambda path: load_encoder(path, "medicalnet", 10)])
def test_a_checkpoint_may_hold_only_tensors(tmp_path, load):
    torch.save({"state_dict": date(2020, 1, 1)}, tmp_path / "object.pth")
    with pytest.raises(StudyError, match="not a file of plain tensors"):
        load(tmp_path / "object.pth")
    (tmp_path / "empty.pth").touch()
    with pytest.raises(StudyError, match="does not hold the weights"):
        load(tmp_path / "empty.pth")


def test_the_2d_network_with_its_published_head_recognises_a_photograph(resnet18):
    """Which it would not with another stride, shortcut or scaling."""
    encode = load_encoder(resnet18, "resnet18", 50)
    network, _ = encode.args
    photo = Image.open(matplotlib.cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)).resize((224, 224))
    pixels = (np.asarray(photo) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    head = load_file(resnet18)
    with torch.inference_mode():
        features = network(torch.tensor(pixels).float().permute(2, 0, 1)[None].to(network.conv1.weight.device)).cpu()
    likeliest = functional.linear(features, head["fc.weight"], head["fc.bias"])[0].topk(3).indices.tolist()
    assert {652, 834} < set(likeliest)  # A military uniform and a suit.

    cubes = np.random.default_rng(0).integers(-1000, 400, (3, 64, 64, 64))
    np.testing.assert_allclose(encode(cubes)[1], encode(cubes[1:2])[0], atol=1e-4)


def unet_checkpoint(path, classes):
    with torch.device("meta"):
        layout = UNet(n_classes=classes, padding=True, batch_norm=True, up_mode="upsample").state_dict()
    state = {key: torch.zeros((), dtype=value.dtype).expand(value.shape) for key, value in layout.items()}
    torch.save(state | {"last.bias": torch.arange(classes).float()}, path)
    return path


def test_lungmask_loads_its_layout_and_its_labels_land_on_the_patient(chest, tmp_path, monkeypatch):
    with pytest.raises(StudyError, match="2 parts of the lungs apart, not five lobes"):
        load_unet(unet_checkpoint(tmp_path / "lungs.pth", 3))
    weights = unet_checkpoint(tmp_path / "lobes.pth", 6)
    inferer = load_unet(weights)
    assert (inferer.model(torch.zeros(1, 1, 16, 16, device=inferer.device)).argmax(dim=1) == 5).all()

    def by_place(slices):
        """Stands in for trained weights. The patient's right is the picture's left, and the front is at its top."""
        row, column = torch.meshgrid(*[torch.arange(256, device=slices.device)] * 2, indexing="ij")
        is_lung = (slices[:, 0] < 0.3) & ((column - 128).abs() > 20) & ((row - 128) ** 2 + (column - 128) ** 2 < 118**2)
        seen.append(len(slices))
        front = 4 if sum(seen) < 32 else 3
        labels = torch.where(column > 128, torch.where(row < 128, 1, 2), torch.where(row < 128, front, 5))
        return torch.stack([labels * is_lung == label for label in range(6)], dim=1).byte()

    seen = []
    monkeypatch.setattr(inferer, "model", by_place)
    found = find_structures(*(sitk.DICOMOrient(image, "RAI") for image in chest[:2]), None, Lung(), weights)
    assert (5, 9) in found.edges
    assert not any(found.is_approximate)
    assert found.lobes.volumes_ml.sum() == pytest.approx(sitk.GetArrayFromImage(chest[2] > 0).sum() * 0.027, rel=0.1)


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """Empty caches, and mocks in place of every request."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    calls = mock.Mock()
    calls.urlopen.side_effect = urllib.error.URLError("no route")
    calls.get_hf_file_metadata.side_effect = OSError("no route")
    calls.try_to_load_from_cache.return_value = None
    monkeypatch.setattr("urllib.request.urlopen", calls.urlopen)
    for name in ("get_hf_file_metadata", "hf_hub_download", "try_to_load_from_cache"):
        monkeypatch.setattr(f"huggingface_hub.{name}", getattr(calls, name))
    return calls


def test_missing_weights_are_one_error_that_names_the_choices(offline, tmp_path):
    with pytest.raises(StudyError) as error:
        find_weights(Lung(), tmp_path, needs_lobes=True)
    for words in ("MedicalNet-Resnet50", "encoder_weights", "encoder: resnet18", "lobe_weights", "lobes: approximate"):
        assert words in str(error.value)
    offline.hf_hub_download.assert_not_called()
    assert not list(tmp_path.rglob("*.pth*"))


def test_weights_are_downloaded_once(offline, tmp_path):
    offline.get_hf_file_metadata.side_effect = None
    offline.hf_hub_download.return_value = "hub/file"
    offline.urlopen.side_effect = [io.BytesIO(b"weights")]
    first = find_weights(Lung(medicalnet_depth="18"), tmp_path, needs_lobes=True)
    offline.try_to_load_from_cache.return_value = "hub/file"

    assert find_weights(Lung(medicalnet_depth="18"), tmp_path, needs_lobes=True) == first
    assert first["lobe_weights"].read_bytes() == b"weights"
    offline.hf_hub_download.assert_called_once_with("TencentMedicalNet/MedicalNet-Resnet18", "resnet_18_23dataset.pth")
    assert lungmask.mask.MODEL_URLS["LTRCLobes"][0] == LUNGMASK_URL
    assert huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY


def test_local_weights_are_found_from_the_study_with_no_request(offline, tmp_path):
    (tmp_path / "a.pth").touch()
    expected = {"encoder_weights": tmp_path / "a.pth", "lobe_weights": None}
    assert find_weights(Lung(encoder_weights="a.pth"), tmp_path, needs_lobes=False) == expected
    assert find_weights(Lung(encoder_weights="a.pth", lobes="Approximate"), tmp_path, needs_lobes=True) == expected
    with pytest.raises(StudyError, match=r"`lobe_weights` names .*b\.pth, which is not a file"):
        find_weights(Lung(encoder_weights="a.pth", lobe_weights="b.pth"), tmp_path, needs_lobes=True)
    assert not offline.mock_calls


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"medicalnet_depth": "20"}, "10, 18, 34, 50"),
        ({"lobe_labels": {"left_upper": "2"}}, "a label of its own"),
        ({"lobes": "approximate", "lobe_weights": "a.pth"}, "use no weights"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, reason):
    with pytest.raises(pydantic.ValidationError, match=reason):
        Lung.model_validate(settings)
