"""Which files are one scan, and which mask goes with it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from warehouse.config.scans import ScanSource
from warehouse.errors import StudyError, listing
from warehouse.loading.dicom_kinds import Kind, dicom_kind
from warehouse.readers.files import bare_name
from warehouse.readers.names import fold

_VOLUME = re.compile(r"\.(nii|nii\.gz|nrrd|mha)$", re.IGNORECASE)
# A DICOM file is often named by a number or a UID, with no extension.
_DICOM = re.compile(r"(?!(licen[cs]e|readme|dicomdir|version|lockfile)$)([^.]*|.*\.(dcm|dicom|ima|\d+))", re.IGNORECASE)
_WORD = (
    r"(ct|chest|image|img|scan|volume|masks?|seg|segmentation|labels?|tumou?r|gtv(-?\d)?|lesion|roi|rtstruct|rs|lobes?)"
)
_ROLE = re.compile(rf"^({_WORD}[-_. ])+|([-_. ]({_WORD}|0000))+$", re.IGNORECASE)


@dataclass(frozen=True)
class Volume:
    """A file, or a folder of DICOM files."""

    label: str
    files: list[str]
    names: list[str]
    """What it may be called after: the parts of its path that the pattern leaves open, the deepest first."""
    may_be_ct: bool = True

    @property
    def spellings(self) -> list[str]:
        """All that a user may type for it."""
        return [self.label, Path(self.label).name, *self.names]


def find_scans(source: ScanSource, matches: Mapping[str, Sequence[str]], root: Path) -> list[Volume]:
    """`matches` has each pattern's files. What the patterns of masks and lobes match is no scan, but for CT slices."""
    outlines = {label for pattern in filter(None, [source.masks, source.lobes]) for label in matches[pattern]}
    labels = [label for label in matches[source.path] if label not in outlines or _kind(root, label) == "ct"]
    files = {label: [label] for label in labels if _is_volume(label)}
    for label in filter(_is_dicom, labels):
        files.setdefault(Path(label).parent.as_posix(), []).append(label)
    if not files:
        raise StudyError(
            f"{source.path!r} matches no scan: a .nii, .nii.gz, .nrrd or .mha file, or a folder of DICOM files. "
            "Files that `masks` or `lobes` match are not taken for scans."
        )
    return [
        Volume(label, own, _names(label, source.path), label in own or _may_be_ct(own, root))
        for label, own in sorted(files.items())
    ]


def find_outlines(pattern: str, labels: Sequence[str], root: Path) -> list[Volume]:
    """Label images and structure sets. Doses, plans and DICOM SEG beside them are passed over."""
    own = [label for label in labels if _is_volume(label) or _kind(root, label) in ("structures", "unknown")]
    if not own:
        raise StudyError(
            f"{pattern!r} matches no NIfTI, NRRD, MetaImage or RTSTRUCT file. Convert a DICOM SEG to one of them."
        )
    return [Volume(label, [label], _names(label, pattern)) for label in own]


def pair(scans: Sequence[Volume], outlines: Sequence[Volume]) -> dict[str, list[Volume]]:
    """By scan, the outlines whose path has a name that is that scan's alone."""
    counts = Counter(name for scan in scans for name in set(map(fold, scan.names)))
    owners = {fold(name): scan.label for scan in scans for name in scan.names if counts[fold(name)] == 1}
    found: dict[str, list[Volume]] = {scan.label: [] for scan in scans}
    for outline in outlines:
        fitting = list(dict.fromkeys(owners[name] for name in map(fold, outline.names) if name in owners))
        if len(fitting) > 1:
            raise StudyError(f"The path of {outline.label} fits more than one scan: {listing(fitting)}. Rename them.")
        for scan_label in fitting:
            found[scan_label].append(outline)
    return found


def _is_dicom(label: str) -> bool:
    return bool(_DICOM.fullmatch(Path(label).name))


def _kind(root: Path, label: str) -> Kind | None:
    return dicom_kind(root / label) if _is_dicom(label) else None


def _may_be_ct(labels: Sequence[str], root: Path) -> bool:
    return any(_kind(root, label) in ("ct", "unknown") for label in labels)


def _is_volume(label: str) -> bool:
    if label.lower().endswith((".mhd", ".nhdr", ".hdr")):
        raise StudyError(
            f"{label} keeps its voxels in another file, which is not read. Save it as .mha, .nrrd or .nii."
        )
    return bool(_VOLUME.search(label))


def _names(label: str, pattern: str) -> list[str]:
    parts, stated = list(Path(label).parts), Path(pattern).expanduser().parts
    if _VOLUME.search(label) or label.lower().endswith(".dcm"):
        parts[-1] = bare_name(parts[-1])
    first_open = next((place for place, part in enumerate(stated) if {"*", "?"} & set(part)), len(stated))
    # A pattern that names one scan leaves nothing open, and then its folder may be what has the patient's name.
    own = parts[first_open:] or parts[-2:]
    return list(dict.fromkeys(name for part in reversed(own) for name in (part, _ROLE.sub("", part)) if name))
