"""Load settings from YAML text, and word what is wrong with them."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from warehouse.config.study import Config
from warehouse.errors import StudyError
from warehouse.readers.decoding import decode

Settings = TypeVar("Settings", bound=BaseModel)


class _TextLoader(yaml.BaseLoader):
    """Keeps scalars as typed (`Yes`, `010`), and refuses a repeated key instead of using the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key.value for key, _ in node.value]
        for position, (key, _) in enumerate(node.value):
            if key.value in keys[:position]:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is stated twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def load_config(path: Path) -> Config:
    try:
        values = yaml.load(decode(path.read_bytes()).text, Loader=_TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise StudyError(
            f"{path.name}, line {line}: {error.problem}. Indent with spaces, and put text that holds "
            "any of : # * [ ] { } in single quotes."
        ) from None
    except yaml.YAMLError as error:
        raise StudyError(f"{path.name} is not YAML: {error}") from None
    return parse_settings(Config, values or {}, path.name)


def parse_settings(schema: type[Settings], values: Mapping[str, Any], origin: str) -> Settings:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise StudyError("\n".join(_problem(origin, problem) for problem in error.errors())) from None


def _problem(origin: str, problem: Mapping[str, Any]) -> str:
    place = " > ".join(f"entry {part + 1}" if isinstance(part, int) else part for part in problem["loc"])
    if problem["type"] == "missing":
        text = "state this; it has no default."
    elif problem["type"] == "value_error":
        text = str(problem["ctx"]["error"])
    elif problem["type"] in ("model_type", "dict_type"):
        text = f"expected `key: value` lines, not {problem['input']!r}."
    else:
        text = f"{problem['msg'].replace('Input should', 'should')}, not {problem['input']!r}."
    return f"{origin}, {place}: {text}" if place else f"{origin}: {text}"
