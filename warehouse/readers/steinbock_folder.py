"""steinbock's working folder, which has an image's cells in two files of one name."""

from pathlib import Path

TABLES = "intensities/*.csv"


def is_steinbock(folder: Path) -> bool:
    return (folder / "intensities").is_dir() and (folder / "regionprops").is_dir()


def regions_of(intensities: Path) -> Path | None:
    """The file with the positions of the cells in this one, if there is one."""
    if intensities.parent.name != "intensities":
        return None
    regions = intensities.parent.parent / "regionprops" / intensities.name
    return regions if regions.is_file() else None
