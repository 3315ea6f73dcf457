"""Notices that the gateway has run out of open files. uvloop then drops connections in silence."""

import errno
import logging
import os
import resource

from gateway.limits import Bucket

log = logging.getLogger(__name__)


class OpenFiles:
    def __init__(self) -> None:
        self._log_lines = Bucket(rate=1 / 60, size=1)

    def check(self) -> None:
        try:
            os.close(os.open(os.devnull, os.O_RDONLY))
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE) and self._log_lines.take():
                log.error(
                    "%s, so new connections are dropped. This gateway's limit is %d: raise it"
                    " (ulimit -n, or LimitNOFILE in systemd), or add a gateway.",
                    error.strerror,
                    resource.getrlimit(resource.RLIMIT_NOFILE)[0],
                )
