"""The flags of `copas serve`, which are made from its settings."""

import argparse

from gateway.settings import grouped_settings, shown_default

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
    for title, fields in grouped_settings().items():
        add = parser.add_argument_group(title).add_argument
        for name, field in fields.items():
            meaning = field.description or ""
            if default := shown_default(field):
                meaning += f" Default: {default}."
            if field.annotation is bool:
                add(flag_of(name), nargs="?", const="true", metavar="true|false", help=meaning)
            else:
                number = "SECONDS" if name.endswith("_seconds") else "N"
                add(flag_of(name), metavar=_PLACEHOLDERS.get(name, number), help=meaning)


def flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")
