"""Values that a file of variables left in quotes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from gateway.variables import QuotedValue, refuse_quotes

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("value", ['"/data"', "'/data'", '""', '"/data" \r', "“/data”"])
def test_a_value_in_quotes_is_refused(value: str) -> None:
    with pytest.raises(QuotedValue, match="COPAS_DATA_DIR is wrapped in quotes"):
        refuse_quotes("COPAS_DATA_DIR", value)


@pytest.mark.parametrize("value", ["", '"', '/srv/"games"', '"my" games', "'tis/Zé\"", './"a"'])
def test_quotes_inside_a_value_are_kept(value: str) -> None:
    assert refuse_quotes("COPAS_DATA_DIR", value) == value


@pytest.mark.parametrize(
    ("command", "name", "status"),
    [
        ("serve", "COPAS_DATA_DIR", 1),
        ("serve", "copas_operator_token", 1),
        ("admin status", "COPAS_DATA_DIR", 1),
        ("loadtest --url http://127.0.0.1:1", "COPAS_OPERATOR_TOKEN", 2),
    ],
)
def test_a_command_names_the_variable_but_not_its_value(
    command: str, name: str, status: int, tmp_path: Path
) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "copas", *command.split()],
        env=os.environ | {name: '"s3cret"', "XDG_DATA_HOME": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == status
    assert done.stderr.startswith(f'copas: {name} is wrapped in quotes ("...")')
    assert "s3cret" not in done.stderr
    assert not list(tmp_path.iterdir())
