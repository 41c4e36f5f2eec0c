"""Where the pretrained networks' weights are: in a user's file, or downloaded once to the usual cache."""

import textwrap
import urllib.request
from http.client import HTTPException
from pathlib import Path

from warehouse.config.lung import Lung
from warehouse.errors import StudyError
from warehouse.storage import replacing

LUNGMASK_URL = "https://github.com/JoHof/lungmask/releases/download/v0.0/unet_ltrclobes-3a07043d.pth"
_TIMEOUT_SECONDS = 15


def find_weights(settings: Lung, root: Path, needs_lobes: bool) -> dict[str, Path | None]:
    """`needs_lobes` says whether any scan has no lobe mask of its own. Every missing file is named at once."""
    wanted = {"encoder_weights": _hub_encoder}
    if needs_lobes and settings.lobes == "lungmask":
        wanted["lobe_weights"] = _lungmask
    found: dict[str, Path | None] = {"encoder_weights": None, "lobe_weights": None}
    problems = []
    for key, download in wanted.items():
        try:
            stated = getattr(settings, key)
            found[key] = _local(root / Path(stated).expanduser(), key) if stated else download(settings)
        except StudyError as error:
            problems.append(str(error))
    if problems:
        raise StudyError("\n".join(problems))
    return found


def _local(path: Path, key: str) -> Path:
    if not path.is_file():
        raise StudyError(f"`{key}` names {path}, which is not a file. Correct it, or leave it out to download them.")
    return path


def _hub_encoder(settings: Lung) -> Path:
    # The hub's telemetry is off: importing `warehouse` has set DO_NOT_TRACK.
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    if settings.encoder == "resnet18":
        repository, name = "timm/resnet18.a1_in1k", "model.safetensors"
        other = "`encoder: medicalnet`, the paper's 3D network"
    else:
        depth = settings.medicalnet_depth
        repository = f"TencentMedicalNet/MedicalNet-Resnet{depth}"
        name = f"resnet_{depth}_23dataset.pth" if depth <= 50 else f"resnet_{depth}.pth"
        other = "`encoder: resnet18`, a 2.5D network trained on photographs"
    if isinstance(cached := try_to_load_from_cache(repository, name), str):
        return Path(cached)
    try:
        # Asked once first, since a download with no network retries for minutes.
        get_hf_file_metadata(hf_hub_url(repository, name), timeout=_TIMEOUT_SECONDS)
        return Path(hf_hub_download(repository, name))
    except Exception as error:  # Besides its own, the hub lets through the errors of whichever HTTP client it uses.
        raise _unavailable(
            f"{name} of {repository} on the Hugging Face hub",
            error,
            ["`encoder_weights: FILE`, a copy of that file", other],
        ) from error


def _lungmask(settings: Lung) -> Path:
    """Kept where lungmask itself keeps it. torch's downloader is not used, as it can wait for ever."""
    import torch.hub

    path = Path(torch.hub.get_dir()) / "checkpoints" / LUNGMASK_URL.rpartition("/")[2]
    if not path.is_file():
        try:
            with urllib.request.urlopen(LUNGMASK_URL, timeout=_TIMEOUT_SECONDS) as reply, replacing(path) as partial:
                partial.write_bytes(reply.read())
        except (OSError, HTTPException) as error:
            choices = [
                "`lobe_weights: FILE`, a copy of that file",
                "`lobes: approximate`, which needs no weights and divides the lungs by proportions",
                "a lobe mask of your own for each scan",
            ]
            raise _unavailable(f"lungmask's weights, {LUNGMASK_URL},", error, choices) from error
    return path


def _unavailable(what: str, error: Exception, choices: list[str]) -> StudyError:
    head = f"{what} could not be downloaded ({textwrap.shorten(str(error), 120)}). Try again online, or choose one of:"
    return StudyError("\n  ".join([head, *choices]))
