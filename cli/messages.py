"""Show the progress messages."""

import logging


def show_messages() -> None:
    log = logging.getLogger("oncomart")
    if not log.handlers:
        log.addHandler(_Printer())
        log.setLevel(logging.INFO)
        log.propagate = False


class _Printer(logging.Handler):
    """Follows sys.stdout wherever a notebook points it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), flush=True)
