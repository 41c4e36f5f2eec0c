"""The ten nodes, and the edges that every chest has."""

LANDMARKS = ("trachea", "carina", "left_bronchus", "right_bronchus")
"""The paper's root, centre, left and right points."""
LOBES = ("left_upper", "left_lower", "right_upper", "right_middle", "right_lower")
"""In the order of their labels, 1 to 5."""
NODES = (*LANDMARKS, *(f"{lobe}_lobe" for lobe in LOBES), "tumour")
KINDS = ("airway",) * len(LANDMARKS) + ("lobe",) * len(LOBES) + ("tumour",)

_BRANCHES = {
    "trachea": ("carina",),
    "carina": ("left_bronchus", "right_bronchus"),
    "left_bronchus": ("left_upper_lobe", "left_lower_lobe"),
    "right_bronchus": ("right_upper_lobe", "right_middle_lobe", "right_lower_lobe"),
}


def edges(tumour_lobes: list[int]) -> list[tuple[int, int]]:
    """Pairs of node numbers, the lower first: the bronchial tree, and the tumour to the lobes with these labels."""
    tree = [(NODES.index(parent), NODES.index(child)) for parent, children in _BRANCHES.items() for child in children]
    return sorted(tree + [(len(LANDMARKS) + label - 1, NODES.index("tumour")) for label in tumour_lobes])
