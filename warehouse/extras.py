"""Optional libraries, and how to install one that is missing."""

from importlib.util import find_spec

from warehouse.errors import StudyError

_MODULES = {
    "slides": ("cv2", "openslide", "openslide_bin", "shapely"),
    "ct": ("SimpleITK", "pydicom", "skimage", "monai", "lungmask", "huggingface_hub"),
    "ray": ("ray",),
}


def require_extra(extra: str, purpose: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise StudyError(
            f"{purpose} needs the `{extra}` extra. In oncomart's folder, run:\n"
            f"  pip install --constraint constraints.txt --editable '.[{extra}]'"
        )
