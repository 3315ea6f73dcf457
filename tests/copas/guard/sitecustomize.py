"""With this folder on PYTHONPATH, Python refuses to look up or reach anything beyond loopback.

Each process notes in the file that GUARD_LOG names that it is guarded, and what it refused.
"""

import ipaddress
import json
import os
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

LOG = Path(os.environ["GUARD_LOG"])


def note(**entry):
    with LOG.open("a") as log:
        log.write(json.dumps({"pid": os.getpid(), **entry}) + "\n")


def is_loopback(host):
    host = os.fsdecode(host)
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def host_in(event, args):
    match event, args:
        case "socket.getaddrinfo" | "socket.gethostbyname" | "socket.gethostbyaddr", (host, *_):
            return host
        case "socket.getnameinfo", ((host, *_),):
            return host
        case "socket.connect" | "socket.sendto" | "socket.sendmsg", (_, tuple((host, *_))):
            return host
        # Through a proxy on loopback, the connection alone would look harmless.
        case "urllib.Request", (url, *_):
            return urlsplit(url).hostname
    return None


def guard(event, args):
    if not event.startswith(("socket.", "urllib.")):
        return
    host = host_in(event, args)
    if host is not None and not is_loopback(host):
        note(refused=event, host=os.fsdecode(host))
        raise PermissionError(f"{host!r} is beyond loopback")


def check_first(name, event):
    """These methods resolve a host's name before they raise their own audit event."""
    method = getattr(socket.socket, name)

    def checked(self, *args):
        guard(event, (self, args[-1]))
        return method(self, *args)

    setattr(socket.socket, name, checked)


sys.addaudithook(guard)
check_first("connect", "socket.connect")
check_first("connect_ex", "socket.connect")
check_first("sendto", "socket.sendto")
note(guarded=True)
