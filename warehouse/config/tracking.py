"""`tracking`: where MLflow keeps its records."""

import re
from typing import Annotated, Any, Literal

from pydantic import field_validator

from warehouse.config.section import AnyCase, Section


class Tracking(Section):
    bare_key = "uri"

    uri: str | None = None
    """Of a tracking server. Left out, the records are in the study's folder."""
    experiment: str | None = None
    artifacts: Annotated[Literal["safe", "all", "none"], AnyCase] = "safe"
    """Which of a model's files a server gets. `safe` keeps back any that may hold rows of patients."""

    @field_validator("uri", mode="before")
    @classmethod
    def _server_without_secrets(cls, uri: Any) -> str | None:
        """No message repeats the text, which may hold a password."""
        if uri is None:
            return None
        if re.search("[@?]", str(uri)):
            raise ValueError(
                "keep credentials out of study.yml, which gets copied and shared. Set MLFLOW_TRACKING_USERNAME and "
                "MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN, in the environment."
            )
        # As copied from a browser, it ends in the page that was open.
        found = re.fullmatch(r"(https?)(://[^\s/#]+[^\s#]*?)/*(#.*)?", str(uri).strip(), re.IGNORECASE)
        if not found:
            raise ValueError("state a tracking server's address, such as https://mlflow.example.org.")
        return found[1].lower() + found[2]
