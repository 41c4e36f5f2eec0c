"""How the ImmunoScore and its radiomic form were chosen."""

from cli.report.page import Section, Sources


def section(sources: Sources) -> Section:
    return Section("ImmunoScore", [])
