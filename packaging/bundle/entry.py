"""Where the bundle's programs start."""

import multiprocessing
import os
import sys

from platformdirs import user_cache_path

if __name__ == "__main__":
    for stream in ("stdout", "stderr"):  # on Windows, a program without a console has neither
        if getattr(sys, stream) is None:
            setattr(sys, stream, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    # The bundle's own folder may be read-only, or signed.
    os.environ.setdefault("NUMBA_CACHE_DIR", str(user_cache_path("Covey") / "kernels"))
    multiprocessing.freeze_support()  # a batch's workers are this program, started again
    from covey.app.cli import main

    main()
