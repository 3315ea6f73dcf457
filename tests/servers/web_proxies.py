"""The real Caddy and nginx on loopback, with the files of `deploy/server` and a local certificate.

Only what names a host, a port or a certificate is changed, unless a test asks for more.
"""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.servers.certificates import self_signed
from tests.servers.gateway import ROOT
from tests.servers.installers import conda_program, run
from tests.servers.manual import from_manual

SHIPPED = ROOT / "deploy/server"
_START_SECONDS = 60

# With these, Caddy asks nobody for a certificate, and opens no port but the site's.
_CADDY_OPTIONS = """{
    admin off
    auto_https off
    ocsp_stapling off
    servers {
        protocols h1 h2
    }
}
"""
# With Debian's limit on connections, and one worker.
_NGINX_MAIN = """user root; daemon off; pid nginx.pid;
events {
\tworker_connections 768;
}
http {
    access_log access.log;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    scgi_temp_path temp; uwsgi_temp_path temp;
    %s
}
"""

SHARING = {
    "caddy": {"\t@copas path /*": "\t@copas path /copas /copas/*"},
    "nginx": {"location ^~ / {": "location ^~ /copas/ {"},
}
"""What each file's comment says to change, to have only `/copas` of a site."""


@dataclass(frozen=True)
class Site:
    url: str
    ca_file: Path
    plain_url: str
    """Only nginx listens here. Caddy would by its automatic HTTPS, which is off."""


def shipped_settings() -> dict[str, str]:
    lines = (SHIPPED / "copas.env").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))


@contextmanager
def proxy(name: str, folder: Path, upstream: int, edits: Mapping[str, str] = {}) -> Iterator[Site]:
    folder.mkdir(exist_ok=True)
    cert, key = self_signed(folder)
    ports = _reserve_port(), _reserve_port()
    port, plain_port = (holder.getsockname()[1] for holder in ports)
    edits = {**edits, "127.0.0.1:8000": f"127.0.0.1:{upstream}"}
    if name == "caddy":
        site = f"https://127.0.0.1:{port} {{\nbind 127.0.0.1\ntls {cert} {key}"
        text = _CADDY_OPTIONS + edited("Caddyfile", {**edits, "copas.example.com {": site})
        flags = ["run", "--adapter", "caddyfile", "--config", folder / "config"]
    else:
        edits |= {
            "listen 80;": f"listen 127.0.0.1:{plain_port};",
            "listen 443 ": f"listen 127.0.0.1:{port} ",
            "listen [::]": "# listen [::]",
            "/etc/letsencrypt/live/copas.example.com/fullchain.pem": str(cert),
            "/etc/letsencrypt/live/copas.example.com/privkey.pem": str(key),
        }
        text = _NGINX_MAIN % edited("nginx.conf", edits)
        flags = ["-p", folder, "-e", "stderr", "-c", folder / "config"]
    (folder / "config").write_text(text)
    if name == "nginx":
        command = from_manual("small-server.md", "worker_connections")
        run("sh", "-ec", command.replace("/etc/nginx/nginx.conf", str(folder / "config")))
    program = conda_program(name, name)  # The system's package would start it on port 80.
    with (folder / "log").open("w") as log:
        home = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        process = subprocess.Popen(
            ["prlimit", "--nofile=1024:", program, *flags],  # As under systemd.
            env=home,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        give_up = time.monotonic() + _START_SECONDS
        while not _listens(port):
            assert process.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < give_up, (folder / "log").read_text()
            time.sleep(0.02)
        yield Site(f"https://127.0.0.1:{port}", cert, f"http://127.0.0.1:{plain_port}")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        for holder in ports:
            holder.close()


def edited(name: str, edits: Mapping[str, str]) -> str:
    text = (SHIPPED / name).read_text()
    for old, new in edits.items():
        assert old in text, f"{name} no longer has {old!r}"
        text = text.replace(old, new)
    return text


def _reserve_port() -> socket.socket:
    """Bound and not listening, so the proxy may bind it, and the system gives it to nobody else."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
