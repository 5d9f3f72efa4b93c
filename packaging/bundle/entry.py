"""Where the bundle's programs start."""

import multiprocessing
import os
import sys

if __name__ == "__main__":
    for stream in ("stdout", "stderr"):  # on Windows, a program without a console has neither
        if getattr(sys, stream) is None:
            setattr(sys, stream, open(os.devnull, "w"))  # noqa: PTH123, SIM115
    multiprocessing.freeze_support()  # a batch's workers are this program, started again
    from covey.app.cli import main

    main()
