"""The limit on open files. When a gateway reaches it, uvloop drops connections in silence."""

import errno
import logging
import os
import resource
from contextlib import suppress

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


def allow_many_files() -> None:
    """Each socket is a file, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 65_536 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
