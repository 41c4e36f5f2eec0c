"""The names of immune cell types, as deconvolution tools and R spell them."""

import re

from warehouse.readers.names import fold

LM22 = (
    "B cells naive",
    "B cells memory",
    "Plasma cells",
    "T cells CD8",
    "T cells CD4 naive",
    "T cells CD4 memory resting",
    "T cells CD4 memory activated",
    "T cells follicular helper",
    "T cells regulatory (Tregs)",
    "T cells gamma delta",
    "NK cells resting",
    "NK cells activated",
    "Monocytes",
    "Macrophages M0",
    "Macrophages M1",
    "Macrophages M2",
    "Dendritic cells resting",
    "Dendritic cells activated",
    "Mast cells resting",
    "Mast cells activated",
    "Eosinophils",
    "Neutrophils",
)
"""The cell types of CIBERSORT's own signature."""

CELL_WORD = re.compile(r"cell|phage|cyte|phil|blast|treg", re.IGNORECASE)
_METHOD = re.compile(r"(.+?)[_. ]+(cibersortx?(?:[-._ ]abs)?|timer|quantiseq|mcp[-._]?counter|xcell|epic)", re.I)
_SAME = {
    "b plasma": "plasma",
    "treg": "regulatory t",
    "regulatory t treg": "regulatory t",
    "dendritic myeloid resting": "dendritic resting",
    "activated dendritic myeloid": "activated dendritic",
}


def cell_key(name: str) -> str:
    """The same for `T cells CD8`, `T.cells.CD8`, `T cell CD8+` and `CD8 T cells`, but not for `CD8- T cells`."""
    text = re.sub(r"\.[xy]$", "", fold(name).replace("ï", "i"))  # R's merge adds .x to a name that both tables have.
    text = re.sub(r"(?<=\d)[\W_]*(hi|lo|high|low|bright|dim|pos|neg|positive|negative)(?![^\W_])", r"\1", text)
    words = re.findall(r"[^\W_]+(?:-(?![^\W_]))?", text)
    singular = (word.removesuffix("s") if len(word) > 3 else word for word in words)
    key = " ".join(sorted(word for word in singular if word != "cell"))
    return _SAME.get(key, key)


def split_method(name: str) -> tuple[str, str | None]:
    """TIMER2 and IOBR end a name with the method that estimated it: `B cell_TIMER`."""
    found = _METHOD.fullmatch(name)
    return (found[1], method_name(found[2])) if found else (name, None)


def method_name(text: str) -> str:
    return re.sub(r"[\W_]", "", text.upper()).replace("ABS", "-ABS")
