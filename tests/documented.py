"""The manual's examples, so that tests run exactly what it shows."""

import re
from pathlib import Path


def python_examples(page):
    text = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)
