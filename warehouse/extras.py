"""Optional libraries, and how to install one that is missing."""

import shlex
import sys
from importlib.util import find_spec

from warehouse.errors import StudyError

_MODULES = {
    "slides": ("cv2", "openslide", "openslide_bin", "shapely"),
    "ct": ("SimpleITK", "pydicom", "skimage", "monai", "lungmask", "huggingface_hub"),
    "ray": ("ray",),
}


def require_extra(extra: str, purpose: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        # pip sees that oncomart is installed, wherever it came from, and adds only the extra's libraries.
        line = shlex.join([sys.executable, "-m", "pip", "install", f"oncomart[{extra}]"])
        raise StudyError(f"{purpose} needs the `{extra}` extra. Install it with:\n  {line}")
