"""The files that were opened last."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QMenu

MOST_RECENT = 10


class Recent:
    """Keeps them in the preferences, and lists them in a menu."""

    def __init__(self, preferences: QSettings, menu: QMenu, open: Callable[[Path], None]) -> None:
        self._preferences, self._menu, self._open = preferences, menu, open
        self._fill_menu()

    @property
    def folder(self) -> Path:
        """Where to start looking for another."""
        return Path(self._names[0]).parent if self._names else Path.home()

    def add(self, path: Path) -> None:
        names = dict.fromkeys([str(path.resolve()), *self._names])
        self._preferences.setValue("recent", list(names)[:MOST_RECENT])
        self._fill_menu()

    @property
    def _names(self) -> list[str]:
        return cast(list[str], self._preferences.value("recent", [], list))

    def _fill_menu(self) -> None:
        self._menu.clear()
        for name in self._names:
            action = self._menu.addAction(name.replace("&", "&&"))
            action.triggered.connect(partial(self._open_soon, Path(name)))
        self._menu.setEnabled(not self._menu.isEmpty())

    def _open_soon(self, path: Path, _checked: bool = False) -> None:
        """Queued, because opening refills the menu."""
        QTimer.singleShot(0, self._menu, partial(self._open, path))
