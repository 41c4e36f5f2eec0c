"""Plugins from outside: a study's plugins/*.py, and installed packages' entry points."""

import hashlib
import inspect
import json
import platform
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import Field, create_model

from models_ml.extractors.plugin import EXTRACTORS, Extractor
from models_ml.plugin import Predictor
from models_ml.registry import PLUGINS, Choice, choose
from warehouse.errors import StudyError, listing
from warehouse.storage import digest, file_digest

ENTRY_POINTS = "oncomart.plugins"

_loaded: list[tuple[dict[str, Any], str]] = []
_sources: dict[Path, bytes] = {}


def load_plugins(root: Path | None) -> None:
    """Those of the study at `root`, in place of any other study's."""
    paths = sorted((root / "plugins").glob("[!._]*.py")) if root else []
    _load({path: path.read_bytes() for path in paths})


class PortableChoice:
    """Pickles as settings and the code of the study's plugins, as another process has neither files nor classes."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice

    def __reduce__(self) -> tuple[Any, ...]:
        choice = self.choice
        used = {name: code for name, code in _codes().items() if code in json.dumps(choice.settings)}
        sources = {str(path): source for path, source in _sources.items()}
        return _choose_again, (choice.plugin, choice.settings, choice.name, used, sources)


def _choose_again(
    plugin: str, settings: Mapping[str, Any], name: str, used: Mapping[str, str], sources: Mapping[str, bytes]
) -> PortableChoice:
    if used:
        _load({Path(path): source for path, source in sources.items()})
    if different := [each for each, code in used.items() if _codes().get(each) != code]:
        raise StudyError(f"The plugin {listing(different)} is missing on {platform.node()}, or has another version.")
    return PortableChoice(choose(plugin, settings, name))


def _codes() -> dict[str, str]:
    models = (name for registry, name in _loaded if registry is PLUGINS)
    return {name: PLUGINS[name].Settings.model_fields["plugin_code"].default for name in models}


def _source_digest(source: bytes) -> str:
    """As `file_digest` of its file."""
    return hashlib.sha256(source).hexdigest()[:32]


def _load(sources: Mapping[Path, bytes]) -> None:
    while _loaded:
        registry, name = _loaded.pop()
        del registry[name]
    _sources.clear()
    _sources.update(sources)
    for entry in entry_points(group=ENTRY_POINTS):
        origin = f"The installed plugin {entry.name!r} ({entry.value})"
        with _importing(origin):
            kind = entry.load()
            code = digest([entry.dist and entry.dist.version, file_digest(Path(inspect.getfile(kind)))])
        _register(entry.name, kind, code, origin)
    for path, source in sources.items():
        origin = f"plugins/{path.name}"
        module = ModuleType(f"oncomart_plugin_{path.stem}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        with _importing(origin, path):
            # Compiled afresh: Python's cache can miss an edit within the same second.
            exec(compile(source, path, "exec"), vars(module))
        classes = [each for each in vars(module).values() if isinstance(each, type) and "name" in vars(each)]
        named = [each for each in classes if issubclass(each, Predictor | Extractor)]
        if not named:
            raise StudyError(f'{origin} has no plugin. Give a subclass of a model or of Extractor a `name = "..."`.')
        for kind in named:
            _register(vars(kind)["name"], kind, _source_digest(source), origin)


@contextmanager
def _importing(origin: str, path: Path | None = None) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'torch-cluster' is no longer necessary")
            yield
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f", line {lines[-1]}" if lines else ""
        raise StudyError(f"{origin}{place} cannot be loaded. {type(error).__name__}: {error}") from error


def _register(name: str, kind: Any, code: str, origin: str) -> None:
    if not (isinstance(kind, type) and issubclass(kind, Predictor | Extractor)):
        raise StudyError(f"{origin} is not a subclass of oncomart's Predictor or Extractor.")
    registry: dict[str, Any] = PLUGINS if issubclass(kind, Predictor) else EXTRACTORS
    if name in registry:
        raise StudyError(f"{origin}: there is already a plugin called {name!r}. Give it another name.")
    if inspect.isabstract(kind):
        raise StudyError(f"{origin}: {kind.__name__} must define {listing(sorted(kind.__abstractmethods__))}.")
    # As a setting, the code is recorded with each run, and an edit makes the run out of date.
    field = (str, Field(code, description="a hash of the plugin's code; not for you to set"))
    settings = create_model(kind.Settings.__name__, __base__=kind.Settings, plugin_code=field)
    registry[name] = type(kind.__name__, (kind,), {"Settings": settings, "__doc__": kind.__doc__ or kind.__name__})
    _loaded.append((registry, name))
