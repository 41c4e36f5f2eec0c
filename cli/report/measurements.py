"""For the methods text: how scans and expression were measured, from the study's settings."""

from pathlib import Path

from cli.report.page import Sources
from cli.wording import listed
from warehouse.config.tables import EXTRACTED, IMMUNE

_LOBES = {
    "own": "taken from the masks supplied",
    "lungmask": "segmented by lungmask's pretrained LTRCLobes U-Net",
    "approximate": "approximate: the thresholded lungs were divided by planes at fixed proportions of their volume, "
    "not along the fissures, so a tumour near a fissure may be joined to the wrong lobe",
}


def texts(sources: Sources) -> list[str]:
    return [text for describe in (_scans, _radiomics, _lungs, fractions) if (text := describe(sources))]


def _size(sources: Sources, feature_set: str) -> tuple[int, int]:
    """Its patients, and its features."""
    sql = "select count(distinct patient_id), count(distinct feature) from patient_features where feature_set = ?"
    patients, features = sources.query(sql, feature_set).iloc[0]
    return patients, features


def _scans(sources: Sources) -> str:
    entries = sources.study.config.scans
    if not entries:
        return ""
    kinds = sorted({"a mask or contours" if each.masks else "a box" for each in entries}, reverse=True)
    labels = list(dict.fromkeys(label for each in entries if each.masks for label in each.mask_labels))
    chosen = f" (labelled {' or '.join(labels)})" if labels else ""
    return (
        f"One CT scan of each patient who had one was analysed. The tumour was given as {kinds[0]}{chosen}"
        f"{''.join(f' or as {kind}' for kind in kinds[1:])}, aligned with the scan in physical space. How the scans "
        "were acquired and who outlined the tumours is for the authors to state."
    )


def _window(ends: tuple[float, float] | None, where: str) -> str:
    return f" Voxels of the {where} outside {ends[0]:g} to {ends[1]:g} HU were left out." if ends else ""


def _radiomics(sources: Sources) -> str:
    if not sources.study.config.has_radiomics:
        return ""
    settings = sources.study.config.radiomics
    patients, features = _size(sources, "radiomics")
    grid = "on each scan's own voxels"
    if settings.resample_mm:
        size = " by ".join(f"{step:g}" for step in settings.resample_mm)
        grid = f"after resampling to {size} mm (cubic B-spline for the scan, nearest neighbour for the mask)"
    sigmas = listed([f"{sigma:g}" for sigma in settings.log_sigmas_mm])
    filters = {
        "log": f"Laplacian of Gaussian images (sigma {sigmas} mm)",
        "wavelet": "the eight bands of one undecimated Coiflet 1 wavelet level",
    }
    images = listed(["the unfiltered image", *(filters[name] for name in settings.filters)])
    text = (
        f"In {patients:,} scans, {features:,} radiomic features were measured in 3D by PyRadiomics' definitions, "
        f"{grid}: shape, and first-order, GLCM, GLRLM, GLSZM, GLDM and NGTDM features of {images}. Grey levels had a "
        f"fixed bin width of {settings.bin_width:g}, and {settings.energy_shift_hu:g} was added to the values for the "
        f"energy features.{_window(settings.window_hu, 'lesion')}"
    )
    if settings.ring_mm:
        text += f" All but shape were also measured in a ring of {settings.ring_mm:g} mm around the lesion."
        text += _window(settings.ring_window_hu or settings.window_hu, "ring")
    return text


def _lungs(sources: Sources) -> str:
    config = sources.study.config
    if not config.lung:
        return ""
    graphs, approximate, estimated = sources.query("""
        select count(distinct patient_id),
            count(distinct patient_id) filter (kind = 'lobe' and is_approximate),
            count(distinct patient_id) filter (kind != 'lobe' and is_approximate)
        from lung_nodes
    """).iloc[0]
    ways = {"own" if each.lobes else config.lung.lobes for each in config.scans}
    lobes = f"The lobes were {_LOBES[min(ways)]}."
    if len(ways) > 1:
        some = f"{approximate:,}" if "approximate" in ways else "some"
        lobes = f"In {some} scans the lobes were {_LOBES[config.lung.lobes]}. In the others they were {_LOBES['own']}."
    encoder = "a 2D ResNet-18, applied to the crop's three central planes"
    weights = "ImageNet weights (timm's resnet18.a1_in1k)"
    if config.lung.encoder == "medicalnet":
        encoder, weights = f"a 3D ResNet-{config.lung.medicalnet_depth}", "MedicalNet's pretrained weights"
    if config.lung.encoder_weights:
        weights = f"the weights in {Path(config.lung.encoder_weights).name}"
    placed = f"In {estimated:,}, a landmark was out of sight and was placed by distance. " if estimated else ""
    return (
        f"Each of {graphs:,} chest scans became a graph of ten nodes, joined as the anatomy is: the trachea, carina "
        "and both main bronchi, from the centre lines of an airway grown by thresholding; the five lobes; and the "
        f"tumour, joined to each lobe that held 5% of it, or else to the nearest. {placed}{lobes} A crop of 64³ voxels "
        "at each node (1 mm, or coarser to fit a lobe or a large tumour) was clipped to -1000 to 400 HU and turned "
        f"into features by {encoder}, with {weights} and no further training."
    )


def fractions(sources: Sources) -> str:
    config = sources.study.config
    entries = [each for each in config.features if each.name == IMMUNE]
    if not entries:
        return ""
    patients, types = _size(sources, IMMUNE)
    text = f"Fractions of {types} immune cell types were available for {patients:,} patients."
    if config.expression and (signature := config.expression.signature):
        normalised = "without quantile normalisation"
        if signature.quantile_reference:
            normalised = (
                f"after quantile normalisation to the samples in {Path(signature.quantile_reference.path).name}"
            )
        elif signature.quantile_normalise:
            normalised = "after quantile normalisation to an even mixture of its cell types"
        text += (
            f" {_of(config.expression.cohort)} estimated from bulk expression on the linear scale by CIBERSORT's "
            f"method (Newman et al., 2015), with the signature {Path(signature.path).name}, {normalised}: linear "
            "nu-support vector regression with nu of 0.25, 0.5 or 0.75, whichever had the lowest RMSE, negative "
            "weights set to zero and the rest scaled to a sum of 1."
        )
        text += f" Each fit was tested by up to {signature.permutations:,} permutations." * bool(signature.permutations)
    for each in entries:
        if not each.path.startswith(EXTRACTED):
            method = f"by {each.method}" if each.method else "by a method that is for the authors to state"
            text += f" {_of(each.cohort)} estimated beforehand, {method}, and read from {Path(each.path).name}."
    return f"{text} No patient was left out for a poor fit."


def _of(cohort: str | None) -> str:
    return f"Those of {cohort} were" if cohort else "They were"
