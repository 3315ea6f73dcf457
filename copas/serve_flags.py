"""The flags of `copas serve`, which are made from its settings."""

import argparse

from gateway.settings import Settings

_GROUPS = {
    "host": "listening, and proxies",
    "data_dir": "where games are kept",
    "operator_token": "operating",
    "ray_address": "the cluster",
    "grace_seconds": "games",
    "hello_seconds": "limits on visitors",
}
"""By the first setting of each."""
_PLACEHOLDERS = {
    "host": "ADDRESS",
    "port": "PORT",
    "base_path": "PATH",
    "trusted_proxies": "NETWORKS",
    "allowed_origins": "ORIGINS",
    "data_dir": "DIR",
    "store": "URL",
    "operator_token": "TOKEN",
    "operator_token_file": "FILE",
    "log_format": "text|json",
    "ray_address": "HOST:PORT",
    "cluster_name": "NAME",
    "room_resource": "NAME",
    "thinker_resource": "NAME",
}
"""The others are switches, times and counts."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [flags]"
    for name, field in Settings.model_fields.items():
        if name in _GROUPS:
            add = parser.add_argument_group(_GROUPS[name]).add_argument
        meaning = field.description or ""
        if field.default_factory is None and field.default not in (None, ""):
            meaning += f" Default: {str(field.default).lower()}."
        if field.annotation is bool:
            add(flag_of(name), nargs="?", const="true", metavar="true|false", help=meaning)
        else:
            number = "SECONDS" if name.endswith("_seconds") else "N"
            add(flag_of(name), metavar=_PLACEHOLDERS.get(name, number), help=meaning)


def flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")
