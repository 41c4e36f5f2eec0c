"""Immune fractions, and the genes that go with a risk group."""

from cli.report.page import Section, Sources


def section(sources: Sources) -> Section:
    return Section("Immune fractions", [])
