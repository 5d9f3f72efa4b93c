"""Collecting garbage on the main thread alone.

Python collects on whichever thread is busiest, but a Qt object must die on its own thread. The
tracker would otherwise destroy the timers and scene items of projects that have been closed.
"""

import gc

from PySide6.QtCore import QObject, QTimer

INTERVAL_MS = 500


class GarbageCollector(QTimer):
    """Takes over from Python's own, by the same thresholds, for as long as its parent lives."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=INTERVAL_MS)
        self.timeout.connect(_collect)
        self.destroyed.connect(lambda: gc.enable())
        gc.disable()
        self.start()


def _collect() -> None:
    counts, thresholds = gc.get_count(), gc.get_threshold()
    if due := [age for age in range(3) if counts[age] > thresholds[age]]:
        gc.collect(due[-1])
