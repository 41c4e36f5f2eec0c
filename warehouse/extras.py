"""Optional libraries, and how to install one that is missing."""

import shlex
import sys
from importlib.util import find_spec

from warehouse.errors import StudyError

_MODULES = {
    "slides": ("cv2", "openslide", "openslide_bin", "shapely"),
    "ct": ("SimpleITK", "pydicom", "skimage", "monai", "lungmask", "huggingface_hub"),
    "ray": ("ray",),
    "cluster": ("torch_cluster",),
}


def require_extra(extra: str, purpose: str) -> None:
    if all(map(find_spec, _MODULES[extra])):
        return
    # pip sees that oncomart is installed, wherever it came from, and adds only the extra's libraries.
    pip, wanted = [sys.executable, "-m", "pip", "install"], f"oncomart[{extra}]"
    line = shlex.join([*pip, wanted])
    if extra == "cluster":  # It compiles against the torch that is installed.
        line = f"{shlex.join([*pip, 'setuptools', 'wheel'])} && {shlex.join([*pip, '--no-build-isolation', wanted])}"
    raise StudyError(f"{purpose} needs the `{extra}` extra. Install it with:\n  {line}")
