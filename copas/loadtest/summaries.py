"""The report for a terminal, and for a CI to show: as Markdown, and as JUnit's XML."""

import re
from xml.etree import ElementTree

from copas.loadtest import text
from copas.loadtest.results import Report
from copas.printable import printable


def plain(report: Report) -> str:
    lines = [text.verdict(report), text.title(report), _headline(report), *text.notes(report)]
    for heading, rows in text.tables(report).items():
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", heading, *("  " + "  ".join(map(str.ljust, row, widths)) for row in rows)]
    return "\n".join(printable(line.rstrip()) for line in [*lines, "", text.verdict(report)])


def markdown(report: Report) -> str:
    lines = [f"## {_escaped(text.verdict(report))}", "", _escaped(text.title(report)), ""]
    lines += [f"- {_escaped(note)}" for note in [_headline(report), *text.notes(report)]]
    for heading, (head, *body) in text.tables(report).items():
        rows = [head, ["---"] * len(head), *body]
        lines += ["", f"### {heading}", "", *(f"| {' | '.join(map(_escaped, r))} |" for r in rows)]
    return "\n".join(lines) + "\n"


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
    ElementTree.SubElement(suite, "system-out").text = plain(report)
    ElementTree.indent(suites)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(suites, "unicode")


def _headline(report: Report) -> str:
    return "; ".join(f"{label}: {value}" for label, value in text.headline(report))


def _escaped(words: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$@#!])", r"\\\1", printable(words))
