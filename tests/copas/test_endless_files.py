"""Every file that a command reads may be a device, or a pipe."""

import os
import subprocess
from pathlib import Path

import pytest

from gateway.small_files import KIB, read_small
from tests.loadtest.running import ENVIRONMENT
from tests.servers.gateway import COPAS

pytestmark = pytest.mark.slow

NOWHERE = "https://127.0.0.1:1"


@pytest.mark.parametrize(
    ("words", "variable", "said"),
    [
        ("loadtest --scenario /dev/zero", "", "over 64 KiB"),
        ("loadtest --merge /dev/zero", "", "over 16 MiB"),
        ("admin status --data-dir {folder}", "", "not a regular file"),
        ("admin status", "COPAS_OPERATOR_TOKEN_FILE", "over 64 KiB"),
        (f"admin status --url {NOWHERE} --operator-token a --ca-file /dev/zero", "", "16 MiB"),
        (f"bot {NOWHERE}/r/ABC234 easy", "SSL_CERT_FILE", "16 MiB"),
    ],
)
def test_a_file_with_no_end_is_refused(words: str, variable: str, said: str, tmp_path: Path):
    (tmp_path / "server.json").symlink_to("/dev/zero")
    done = subprocess.run(
        ["prlimit", f"--as={2**31}", *COPAS, *words.format(folder=tmp_path).split()],
        env=ENVIRONMENT | ({variable: "/dev/zero"} if variable else {}),
        capture_output=True,
        text=True,
        timeout=60,
    )
    [line] = done.stderr.splitlines()
    assert (done.returncode > 0, said in line) == (True, True), line


def test_a_pipe_is_read_to_its_end_and_one_with_no_writer_is_empty(tmp_path: Path) -> None:
    os.mkfifo(pipe := tmp_path / "pipe")
    assert read_small(pipe, KIB) == b""
    with subprocess.Popen(["sh", "-c", "echo a; sleep 0.1; echo b"], stdout=subprocess.PIPE) as sh:
        assert read_small(Path(f"/dev/fd/{sh.stdout.fileno()}"), KIB) == b"a\nb\n"
