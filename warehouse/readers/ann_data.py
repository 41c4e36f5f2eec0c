"""AnnData, as scimap, squidpy and steinbock fill it: markers in `X`, and classes and images in `obs`."""

from warehouse.config.tissue import CellSource
from warehouse.errors import StudyError, listing
from warehouse.readers import generic
from warehouse.readers.h5ad import SPATIAL, H5ad
from warehouse.readers.layout import Layout
from warehouse.readers.markers import of_marker
from warehouse.readers.table import Table

_POSITIONS = (SPATIAL, ("X_centroid", "Y_centroid"), ("centroid-1", "centroid-0"), ("x", "y"))
_IMAGES = ("imageid", "image", "image_name", "ImageNumber", "library_id", "roi", "fov", "sample_id", "sample")


def recognises(table: Table) -> bool:
    return isinstance(table.source, H5ad)


def other_export(table: Table) -> None:
    return None


def position_columns(table: Table) -> tuple[str, str] | None:
    return next((pair for pair in _POSITIONS if all(map(table.find, pair))), None)


def layout(table: Table, source: CellSource) -> Layout:
    file = table.source
    if not isinstance(file, H5ad):
        raise StudyError(f"{table.label} is not an .h5ad file. Correct `format` in study.yml.")
    found = position_columns(table) or (None, None)
    names = [source.x or found[0], source.y or found[1]]
    if not all(names):
        raise StudyError(
            f"{table.label} has no obsm['spatial']. State the columns of `obs` that hold the coordinates as `x:` "
            f"and `y:` in study.yml. It has {listing(file.annotations, most=12)}."
        )
    x, y = (table.column(str(name)) for name in names)
    annotations = [column for column in table.columns if column in set(file.annotations)]
    numeric, categories = generic.measurements(table, annotations)
    features = [of_marker(table.column(name), name) for name in file.variables] or numeric
    images = [column for name in _IMAGES if (column := table.find(name)) in annotations]
    # Fields are often numbered afresh in each sample, so a second such column also tells images apart.
    columns = {"image": images[0], "slide": images[-1] if len(images) > 1 else None} if images else {}
    return Layout((x, x), (y, y), features, categories, columns)
