"""Looks after a running server, through its operator routes. No command shows anyone's hand.

The exit status is 0 on success, and 1 if the server refused or did not answer in time.
"""

from copas.admin.command import add_arguments, run

__all__ = ["add_arguments", "run"]
