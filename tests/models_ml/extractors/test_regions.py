import json

import numpy as np
import pytest

from models_ml.extractors.nuclei.annotations import read_tumour
from tests.slides import draw, grid, nuclei_of, save
from warehouse.errors import StudyError


def ring(low, high):
    return [[low, low], [high, low], [high, high], [low, high], [low, low]]


OUTER, HOLE = ring(40, 360), ring(120, 280)


def feature(name, *rings):
    about = {"classification": {"name": name}} if name else {}
    return {"type": "Feature", "properties": about, "geometry": {"type": "Polygon", "coordinates": rings}}


def vertices(tag, points):
    return "".join(f'<{tag} Order="{n}" X="{x},0" Y="{y}"/>' for n, (x, y) in enumerate(points[:-1]))


def asap(group, points):
    return f'<Annotation Type="Polygon" PartOfGroup="{group}">{vertices("Coordinate", points)}</Annotation>'


def image_scope(is_hole, points):
    return f'<Region Type="0" NegativeROA="{is_hole}">{vertices("Vertex", points)}</Region>'


FILES = {
    "hole.geojson": json.dumps({"type": "FeatureCollection", "features": [feature(None, OUTER, HOLE)]}),
    "classes.json": json.dumps([feature("Necrosis", HOLE), feature("Tumor", OUTER), feature("Tissue", ring(0, 400))]),
    "asap.xml": f"<ASAP_Annotations>{asap('normal', HOLE)}{asap('metastasis', OUTER)}</ASAP_Annotations>",
    "scope.xml": f"<Annotations><Annotation><Regions>{image_scope(1, HOLE)}{image_scope(0, OUTER)}</Regions>"
    "</Annotation></Annotations>",
}


@pytest.fixture
def slide(tmp_path):
    return save(tmp_path / "slide.png", draw(grid()), 0.5)


@pytest.mark.parametrize("name", [*FILES, "mask.png"])
def test_every_format_gives_the_same_frame_of_nuclei(slide, name):
    path = slide.with_name(name)
    if name in FILES:
        path.write_text(FILES[name], encoding="utf-8-sig")
    else:
        mask = np.zeros((100, 100), np.uint8)
        mask[10:90, 10:90], mask[30:70, 30:70] = 255, 0
        save(path, mask)
    found = nuclei_of(slide, regions=path)
    assert len(found) == 8 * 8 - 4 * 4
    assert found["distMax"].max() < 45, "an edge crosses the hole"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([feature("Stroma", OUTER)], "no tumour region.*'Stroma'"),
        ([feature("Tumor", ring(300, 900))], "outside the slide"),
        ([], "outlines no area"),
        ([1], "is not QuPath GeoJSON"),
    ],
)
def test_doubtful_regions_are_refused(slide, content, message):
    slide.with_name("a.geojson").write_text(json.dumps(content))
    with pytest.raises(StudyError, match=message):
        nuclei_of(slide, regions=slide.with_name("a.geojson"))


@pytest.mark.parametrize(("mask", "message"), [(np.ones((50, 100)), "not the shape"), (np.diag([1, 2]), "one other")])
def test_doubtful_masks_are_refused(slide, mask, message):
    with pytest.raises(StudyError, match=message):
        nuclei_of(slide, regions=save(slide.with_name("mask.png"), mask.astype(np.uint8)))


def test_stated_classes_decide(tmp_path):
    (tmp_path / "a.json").write_text(FILES["classes.json"])
    assert read_tumour(tmp_path / "a.json", ["necrosis"], (5, 0)).bounds == (125, 120, 285, 280)


def test_real_annotations(public_data):
    folder = public_data / "imaging"
    assert read_tumour(folder / "wsi" / "qupath05.geojson", [], (0, 0)).area > 0
    pieces = read_tumour(folder / "wsi" / "camelyon16_tumor_085.asap.xml", [], (0, 0)).geoms
    assert len(pieces) == pytest.approx(50, abs=3), "outlines may touch, or cross themselves"
    outlines = read_tumour(folder / "monuseg" / "TCGA-HT-8564-01Z-00-DX1.xml.gz", [], (0, 0))
    assert outlines.area / 249 == pytest.approx(355, rel=0.3)
