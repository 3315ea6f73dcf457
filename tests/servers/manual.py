"""Takes commands from the manual, so that a test runs what a reader would."""

import re
import textwrap

from tests.servers.gateway import ROOT


def from_manual(page: str, holding: str) -> str:
    """The one block of commands or of YAML that has this text."""
    text = (ROOT / "docs" / page).read_text()
    blocks = re.findall(r"^```\w*\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    blocks += re.findall(r"(?<=\n\n)((?: {4}.*\n)+)", text)
    [block] = [each for each in blocks if holding in each]
    return textwrap.dedent(block)
