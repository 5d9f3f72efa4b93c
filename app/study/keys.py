"""The keys that mean something else while regions are being worked on."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from covey.app.study.model import StudyModel
from covey.app.study.sketching import Sketcher
from covey.app.view.crosshair import ARROWS, step_of
from covey.core.regions import shaping

Key, Held, Standard = Qt.Key, Qt.KeyboardModifier, QKeySequence.StandardKey
Handler = Callable[[], object]


class RegionKeys(QObject):
    """An event filter, which gets them before the window's shortcuts do."""

    def __init__(self, model: StudyModel, sketcher: Sketcher, region_list: QWidget) -> None:
        super().__init__(region_list)
        self._model, self._sketcher, self._list = model, sketcher, region_list

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and self._model.is_editing):
            return False
        handler = self._for_pen(event) if self._model.pen else self._for_regions(event)
        if handler:
            event.accept()
            if event.type() == QEvent.Type.KeyPress:
                handler()
        return handler is not None

    def _for_pen(self, event: QKeyEvent) -> Handler | None:
        if event.key() in ARROWS:
            return partial(self._sketcher.aim, step_of(event))
        if event.key() == Key.Key_Space:
            return self._sketcher.place_point
        if event.key() in (Key.Key_Return, Key.Key_Enter):
            return self._sketcher.finish_polygon
        if event.key() == Key.Key_Escape or event.matches(Standard.Undo):
            return partial(self._model.take_pen, None)
        return None

    def _for_regions(self, event: QKeyEvent) -> Handler | None:
        model = self._model
        on_animal = model.session.selection and not self._list.hasFocus()
        if model.region and not on_animal:
            if event.key() in (Key.Key_Delete, Key.Key_Backspace):
                return model.delete
            if event.key() in ARROWS and event.modifiers() & Held.AltModifier:
                return partial(model.replace, shaping.moved(model.region, step_of(event)))
        return None
