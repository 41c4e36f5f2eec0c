"""The dbt project inside a study."""

import shutil
from pathlib import Path

from warehouse.storage import digest, file_digest, replacing
from warehouse.study import Study

PACKAGE = Path(__file__).parent
_USER_FOLDERS = ("models", "macros", "data_tests", "seeds")
_PROJECT_FILES = ("dbt_project.yml", "profiles.yml")


def code_digest() -> str:
    """Changes with any upgrade that could change a table."""
    return _digest_of(PACKAGE, [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".sql", ".yml", ".csv")])


def user_digest(study: Study) -> str:
    """Changes with the user's own part of the dbt project."""
    paths = [path for folder in _USER_FOLDERS for path in (study.root / folder).rglob("*") if path.is_file()]
    return _digest_of(study.root, [*paths, *(study.root / name for name in _PROJECT_FILES)])


def write_project(study: Study, *, is_upgrade: bool) -> None:
    """Make whatever is missing. Our copy of the models is replaced on an upgrade; the user's files never are."""
    copy = study.internal / "dbt"
    if is_upgrade or not copy.exists():
        with replacing(copy) as partial:
            ignored = shutil.ignore_patterns("__pycache__", "study")
            shutil.copytree(PACKAGE / "dbt", partial, ignore=ignored, copy_function=shutil.copyfile)
    for name in _PROJECT_FILES:
        if not (study.root / name).exists():
            with replacing(study.root / name) as partial:
                shutil.copyfile(PACKAGE / "dbt" / "study" / name, partial)
    (study.root / "models").mkdir(exist_ok=True)


def _digest_of(root: Path, paths: list[Path]) -> str:
    return digest([(path.relative_to(root).as_posix(), file_digest(path)) for path in sorted(paths)])
