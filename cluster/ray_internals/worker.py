"""A script that stands in for Ray's `setup_worker.py`, and is given the same arguments.

That one imports Ray only to start a second Python, which imports it again.
"""

import os
import runpy
import sys
from typing import Any

_MARKERS = (":job_id:", ":actor_name:", ":task_name:")

if __name__ == "__main__":
    import ray._private.utils
    from ray._common import utils

    # Each worker would let anyone write to Ray's folders.
    utils.try_make_directory_shared = lambda directory_path: None
    if os.environ.get("RAY_LOG_TO_STDERR") == "1":  # Then nothing reads the markers.
        stream: Any = ray._private.utils.Unbuffered
        write = stream.write
        stream.write = lambda self, text: text.startswith(_MARKERS) or write(self, text)
    sys.argv = [word for word in sys.argv[1:] if not word.startswith("--language=")]
    runpy.run_path(sys.argv[0], run_name="__main__")
