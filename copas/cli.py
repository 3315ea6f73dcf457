"""The `copas` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import sys
from importlib import import_module

from gateway.release import COMMIT, release, release_name
from gateway.variables import QuotedValue

COMMANDS = {
    "serve": "start the server, and print the link to play",
    "node": "run one machine of a cluster without Kubernetes",
    "admin": "look after a running server",
    "backup": "copy a store to a file, while it is in use",
    "restore": "load a backup into an empty store",
    "replay": "check and score recorded matches",
    "loadtest": "load a server, and report what it holds",
    "arena": "compare two bots on the same deals",
    "bot": "seat a bot, ours or yours, in a live room",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="copas", description="Online Hearts for four.")
    name = release_name(release(), COMMIT)
    parser.add_argument("--version", action="version", version=f"copas {name}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if sys.argv[1:2] == [name]:  # Only the chosen one is imported, which keeps `replay` quick.
            module = import_module(f"copas.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args()
    try:
        sys.exit(args.run(args))
    except QuotedValue as error:
        sys.exit(f"copas: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
