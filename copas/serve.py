"""Starts the gateway, and an embedded Ray unless --ray-address is given.

Every flag is also a variable: --rooms-per-actor is COPAS_ROOMS_PER_ACTOR. Flags win.
"""

import argparse
import errno
import ipaddress
import logging
import os
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil
from filelock import FileLock, Timeout
from pydantic import ValidationError

from cluster.logs import configure_logs
from cluster.ray_internals import boot, ray_files
from cluster.store.interface import StoreDown
from copas import cluster_token, data_folder
from copas.serve_flags import add_arguments, flag_of
from copas.server_file import ServerFile, write_server_file
from copas.signals import Stopper, exit_now
from copas.store_check import prepare_store
from gateway.open_files import allow_many_files
from gateway.operator_tokens import BadTokenFile, TokenFile
from gateway.settings import Settings
from gateway.tokens import generated_token_file
from gateway.variables import QuotedValue, refuse_quotes

__all__ = ["add_arguments", "run"]


class CannotStart(Exception):
    """Its text tells the user what to do."""


def run(args: argparse.Namespace) -> NoReturn:
    stack = ExitStack()
    stopper = Stopper(stack.close)
    data_folder.make_new_files_private()
    try:
        exit_now(_serve(_read_settings(args), stack, stopper))
    except (CannotStart, BadTokenFile, QuotedValue) as error:
        print(f"copas: {error}", file=sys.stderr)
    except Exception:
        logging.exception("The server failed")
    exit_now(1)


def links(host: str, port: int) -> list[str]:
    """The link for this machine, then any for other devices on its networks."""
    if host not in ("0.0.0.0", "::"):
        return [f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"]
    addresses = [
        ipaddress.IPv4Address(entry.address)
        for entries in psutil.net_if_addrs().values()
        for entry in entries
        if entry.family == socket.AF_INET
    ]
    others = [str(a) for a in addresses if not (a.is_loopback or a.is_link_local)]
    return [f"http://{address}:{port}" for address in ["127.0.0.1", *others]]


def _serve(settings: Settings, stack: ExitStack, stopper: Stopper) -> int:
    environment = dict(os.environ)
    configure_logs(settings.log_format)
    shared = _cluster_token(settings)
    if settings.ray_address and "KUBERNETES_SERVICE_HOST" in environment:
        _require_shared_settings(settings, shared)
    with stack:
        listener = stack.enter_context(_listen(settings.host, settings.port))
        port = listener.getsockname()[1]
        path = settings.base_path and f"{settings.base_path}/"
        found = [link + path for link in links(settings.host, port)]
        token = _prepare_data_dir(settings, found[0], shared, stack)
        allow_many_files()
        print("Starting Copas...", flush=True)
        needed = _connect_to_ray(settings, shared, stack)

        from gateway.server import GatewayServer  # Imports Ray, so only now.

        server = GatewayServer(settings, token, lambda: _announce(found), needed.intact)
        stopper.stop_gently = server.stop
        try:
            server.serve_on(listener)
        except StoreDown as error:
            raise CannotStart(f"cannot use the store. {error}") from None
        except SystemExit:  # uvicorn has logged the fault.
            raise CannotStart("Ray could not run Copas's actors. The log above says why.") from None
    stopper.stop_gently = None
    if stopper.asked:
        return 0
    if server.ray_lost and not settings.ray_address:
        _start_afresh(environment, port, settings.data_dir)
    return 1 if server.ray_lost or not server.started else 0


def _read_settings(args: argparse.Namespace) -> Settings:
    flags = {name: getattr(args, name) for name in Settings.model_fields}
    given: dict[str, Any] = {
        name: refuse_quotes(flag_of(name), value)
        for name, value in flags.items()
        if value is not None
    }
    from_variables = {f"COPAS_{name.upper()}" for name in flags.keys() - given.keys()}
    for variable, value in os.environ.items():
        if variable.upper() in from_variables:  # `Settings` takes them in either case.
            refuse_quotes(variable, value)
    try:
        return Settings(**given)
    except ValidationError as error:
        faults = [f"{flag_of(str(fault['loc'][0]))}: {fault['msg']}" for fault in error.errors()]
        raise CannotStart("; ".join(faults)) from None
    except FileNotFoundError:
        raise CannotStart(
            "the working folder has been deleted, so --data-dir must be a full path."
        ) from None
    except RuntimeError:
        raise CannotStart(
            "the home folder cannot be found, so --data-dir must be a full path."
        ) from None


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(
                f"port {port} is already in use. Stop what uses it, or choose another with --port."
            ) from None
        raise CannotStart(f"cannot listen on {host} port {port}: {error.strerror}") from None


def _prepare_data_dir(
    settings: Settings, url: str, shared: str, stack: ExitStack
) -> str | TokenFile:
    """Returns the operator token."""
    folder = settings.data_dir
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not settings.ray_address:
            stack.enter_context(FileLock(folder / data_folder.LOCK, blocking=False))
            ray_files.clear(folder)  # The last run's logs may be what fills the disk.
        data_folder.make_old_files_private(folder)
        ray_files.require_space(folder)
        prepare_store(settings)
        token = _operator_token(settings, shared)
        token_file = None if isinstance(token, str) else str(token.path)
        write_server_file(folder, ServerFile(url, token_file))
        return token
    except Timeout:
        raise CannotStart(
            f"another server is using {folder}. Stop it, or choose another with --data-dir."
        ) from None
    except (ray_files.DiskFull, BadTokenFile) as error:
        raise CannotStart(str(error)) from None
    except OSError as error:
        raise CannotStart(f"cannot use {folder} as the data folder: {error.strerror}") from None
    except StoreDown as error:
        raise CannotStart(f"cannot use the store. {error}") from None
    except ValueError as error:
        raise CannotStart(f"--store: {error}") from None


def _operator_token(settings: Settings, shared: str) -> str | TokenFile:
    if path := settings.operator_token_file:
        return TokenFile(path.expanduser().absolute())
    if settings.operator_token:
        return settings.operator_token
    if shared:
        cluster_token.write_operator_token(settings.data_dir / "operator-token", shared)
    return generated_token_file(settings.data_dir)


def _cluster_token(settings: Settings) -> str:
    """Empty for a server with a Ray of its own."""
    if not settings.ray_address:
        return ""
    try:
        return cluster_token.use(settings.data_dir, or_rays_own=True)
    except BadTokenFile as error:
        raise CannotStart(str(error)) from None
    except OSError as error:
        raise CannotStart(f"cannot read the cluster's token: {error.strerror}") from None


def _connect_to_ray(settings: Settings, shared: str, stack: ExitStack) -> ray_files.NeededFiles:
    if not settings.ray_address:
        try:
            paths = boot.start_embedded_ray(settings.data_dir, stack)
        except boot.RayDidNotStart as error:
            raise CannotStart(f"Ray did not start: {error}") from None
        # Without the lock's file, a second server could start on this folder.
        return ray_files.NeededFiles([*paths, settings.data_dir / data_folder.LOCK])
    try:
        boot.join_ray(settings.ray_address, settings.data_dir)
    except Exception as error:  # Ray's errors have no narrower base.
        raise CannotStart(f"cannot join Ray at {settings.ray_address}: {error}") from None
    from cluster.ray_internals.nodes import spans_machines  # Imports Ray, so only now.

    if spans_machines():
        _require_shared_settings(settings, shared)
    return ray_files.NeededFiles([])


def _require_shared_settings(settings: Settings, shared: str) -> None:
    if not settings.store:
        raise CannotStart(
            "a cluster of several machines needs --store redis://..., because each machine would"
            " otherwise keep rooms in a SQLite file that the others cannot see."
        )
    given = settings.operator_token or settings.operator_token_file
    if not (given or shared):
        raise CannotStart(
            "a cluster of several machines needs --operator-token or RAY_AUTH_TOKEN, because each"
            " gateway would otherwise make up a different operator token."
        )


def _announce(found: list[str]) -> None:
    print(f"\nPlay at {found[0]}")
    for link in found[1:]:
        print(f"On a phone on the same network: {link}")
    print("Press Ctrl-C to stop. Games in progress are kept.", flush=True)


def _start_afresh(environment: dict[str, str], port: int, data_dir: Path) -> NoReturn:
    """A process cannot connect to a second Ray, so it replaces itself, keeping its pid and port."""
    print("Ray has stopped. Starting again.", flush=True)
    for entry in Path("/dev/fd").iterdir():
        with suppress(OSError):
            os.set_inheritable(int(entry.name), int(entry.name) <= 2)
    # Full paths, because the working folder may have been deleted since the start.
    place = ["--port", str(port), "--data-dir", str(data_dir)]
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:], *place], environment)
