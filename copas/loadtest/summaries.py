"""The verdict for a CI to show: as Markdown, and as JUnit's XML."""

import re
from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from copas.loadtest import text
from copas.loadtest.results import Report
from copas.printable import printable


def markdown(report: Report) -> str:
    step = report.result
    blocks = [f"## {_escaped(text.title(report))}", f"**{_escaped(text.verdict(report))}.**"]
    notes = [*step.failures, *(f"Warning: {warning}" for warning in step.warnings)]
    blocks += ["\n".join(f"- {_escaped(note)}" for note in notes)] if notes else []
    blocks.append(_table([("figure", "result"), *text.figures(report)]))
    for heading, rows in text.tables(report).items():
        blocks += [f"### {heading}", _table(rows)]
    return "\n\n".join(blocks) + "\n"


def junit(report: Report) -> str:
    """A test case for each check."""
    step, name = report.result, printable(text.title(report))
    counts = {"tests": str(len(step.checks)), "failures": str(len(step.failures)), "errors": "0"}
    suites = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(
        suites, "testsuite", counts, name=name, time=str(step.seconds), timestamp=report.started_at
    )
    for check, failure in step.checks.items():
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"loadtest.{report.plan.mode}", name=printable(check)
        )
        if words := printable(failure):
            ElementTree.SubElement(case, "failure", message=words).text = words
    ElementTree.SubElement(suite, "system-out").text = text.summary(report)
    ElementTree.indent(suites)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(suites, "unicode")


def _table(rows: Sequence[Iterable[str]]) -> str:
    head, *body = ([_escaped(cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def _escaped(words: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$@#!])", r"\\\1", printable(words))
