"""A script that stands in for Ray's `setup_worker.py`, and is given the same arguments.

That one imports Ray only to start a second Python, which imports it again.
"""

import runpy
import sys

if __name__ == "__main__":
    from ray._common import utils

    # Each worker would let anyone write to Ray's folders.
    utils.try_make_directory_shared = lambda directory_path: None
    sys.argv = [word for word in sys.argv[1:] if not word.startswith("--language=")]
    runpy.run_path(sys.argv[0], run_name="__main__")
