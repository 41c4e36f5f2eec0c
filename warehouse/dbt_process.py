"""The process that runs dbt. It parses the project at once, and builds when a line of arguments reaches its input."""

import gc
import json
import sys


def main(options: list[str]) -> bool:
    gc.set_threshold(100_000)  # dbt keeps most of what it makes, so collecting garbage often only costs time.
    from dbt.cli.main import dbtRunner
    from dbt.contracts.graph.manifest import Manifest

    outcome = dbtRunner().invoke(["parse", *options])
    if isinstance(outcome.result, Manifest) and (line := sys.stdin.readline()):
        outcome = dbtRunner(outcome.result).invoke(["build", *options, *json.loads(line)])
    if outcome.exception:
        sys.stderr.write(f"{outcome.exception}\n")
    return outcome.success


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
