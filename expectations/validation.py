"""Run a suite on a frame, and word each failure for the person who owns the file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations import Expectation

EXAMPLES = 5


@dataclass(frozen=True)
class Check:
    """An expectation, with what it requires in plain words and what to do when it fails."""

    expectation: Expectation
    requirement: str
    advice: str


@dataclass(frozen=True)
class Finding:
    """The outcome of one check. `message` is empty when every row passed."""

    suite: str
    requirement: str
    rows_checked: int
    rows_failed: int
    message: str


class Validator:
    """Validates frames that have a `place` column, which says where each row came from, and perhaps `source_row`."""

    def __init__(self) -> None:
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("study").add_dataframe_asset("frame")
        self._batches = asset.add_batch_definition_whole_dataframe("whole")

    def validate(
        self, suite: str, frame: pd.DataFrame, checks: Sequence[Check], headers: Mapping[str, str] | None = None
    ) -> list[Finding]:
        """Run `checks`. `headers` gives the name that a column of the frame has in the user's file."""
        frame = frame.reset_index(drop=True)
        for number, check in enumerate(checks):
            check.expectation.meta = {"number": number}
            check.expectation.catch_exceptions = False
        outcome = self._batches.get_batch({"dataframe": frame}).validate(
            gx.ExpectationSuite(name=suite, expectations=[check.expectation for check in checks]),
            result_format="COMPLETE",
        )
        findings = []
        for result in sorted(outcome.results, key=lambda result: result.expectation_config.meta["number"]):
            check = checks[result.expectation_config.meta["number"]]
            if result.exception_info and not result.result and not result.success:
                causes = [
                    each["exception_message"] for each in result.exception_info.values() if isinstance(each, dict)
                ]
                raise ValueError(" ".join(dict.fromkeys(causes)) or str(result.exception_info))
            if result.success:
                failed, message = frame[:0], ""
            elif "unexpected_index_list" in result.result:
                failed = frame.loc[result.result["unexpected_index_list"]]
                message = _message(check, failed, headers or {})
            else:  # An expectation of the whole column, such as of its mean.
                observed = result.result.get("observed_value")
                failed, message = frame, f"{check.requirement}, but {suite} has {observed}.\n{check.advice}"
            findings.append(Finding(suite, check.requirement, len(frame), len(failed), message))
        return findings


def _message(check: Check, failed: pd.DataFrame, headers: Mapping[str, str]) -> str:
    column = check.expectation.column
    lines = [f"{check.requirement}, but this fails at:"]
    for row in failed.head(EXAMPLES).to_dict("records"):
        place, value = row["place"] + (f", row {row['source_row']}" if "source_row" in row else ""), row[column]
        if column in headers:
            shown = "empty" if pd.isna(value) else f"{value:g}" if isinstance(value, float) else repr(value)
            place = f"{place}, column {headers[column]!r}: {shown}"
        lines.append(f"  {place}")
    if len(failed) > EXAMPLES:
        lines.append(f"  and {len(failed) - EXAMPLES:,} more")
    return "\n".join([*lines, check.advice])
