"""One parameter's symbol, name, editor and reset button."""

import math
from typing import Any

import qtawesome as qta
from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QGridLayout,
    QLabel,
    QSlider,
    QToolButton,
    QWidget,
)

from covey.app.model.session import Session
from covey.core.settings import Settings

SLIDER_STEPS = 200
SMALLEST_ON_SLIDER = 1e-4
LOGARITHMIC_FROM = 10  # a parameter that ranges up to this gets a logarithmic slider
EDITOR_WIDTH_PX = 104


class ParameterRow(QWidget):
    """Edits one of the session's settings, and follows changes made elsewhere."""

    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session, self._name = session, name
        self._wording, self._kind = Settings.wordings()[name], Settings.kind(name)
        limits = Settings.limits(name)
        self._low: float = limits[0] if limits else 0
        self._high: float = limits[1] if limits else 1
        self.editor = self._make_editor()
        self.editor.setFixedWidth(EDITOR_WIDTH_PX)
        self.editor.setAccessibleName(self._wording.name)
        self.reset = QToolButton(autoRaise=True)
        self.reset.setIcon(qta.icon("mdi6.restore"))
        self.reset.setToolTip(f"Reset {self._wording.name.lower()}")
        self.reset.clicked.connect(lambda: self._set(self._default))
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(SLIDER_STEPS)
        self.slider.valueChanged.connect(lambda place: self._set(self._value_at(place)))
        self.slider.setAccessibleName(self._wording.name)

        self.symbol = QLabel(f"<b>{self._wording.symbol}</b>")
        self.symbol.setFixedWidth(20)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(2)
        for column, widget in enumerate(
            (self.symbol, QLabel(self._wording.name, wordWrap=True), self.editor, self.reset)
        ):
            grid.addWidget(widget, 0, column)
        grid.setColumnStretch(1, 1)
        if self._kind is float and not self._wording.unset:
            grid.addWidget(self.slider, 1, 1, 1, 2)
        for widget in (self.editor, self.slider):
            widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            widget.installEventFilter(self)
        self.setToolTip(f"<p>{self._wording.help}</p><p><code>--set {name}=…</code></p>")
        session.settings_changed.connect(self._show)
        self._show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Scrolling the panel must not change what passes under the pointer."""
        if (
            event.type() == QEvent.Type.Wheel
            and isinstance(watched, QWidget)
            and not watched.hasFocus()
        ):
            event.ignore()
            return True
        return False

    @property
    def _default(self) -> Any:
        return getattr(Settings.from_preset(self._session.project.settings.preset), self._name)

    def _make_editor(self) -> QWidget:
        if isinstance(self._kind, tuple):
            choice = QComboBox()
            choice.addItems(self._kind)
            choice.currentTextChanged.connect(self._set)
            return choice
        if self._kind is bool:
            tick = QCheckBox()
            tick.toggled.connect(self._set)
            return tick
        number = _Number(decimals=0 if self._kind is int else 5)
        number.setKeyboardTracking(False)
        # An unset parameter is the spin box's value 0, just below its real range.
        number.setRange(0 if self._wording.unset else self._low, self._high)
        number.setSpecialValueText(self._wording.unset)
        if self._kind is float and self._high >= LOGARITHMIC_FROM:
            number.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        elif self._kind is float:
            number.setSingleStep(0.05)
        number.valueChanged.connect(
            lambda v: self._set(None if self._wording.unset and not v else max(v, self._low))
        )
        return number

    def _set(self, value: Any) -> None:
        self._session.change_settings(self._session.project.settings.changed({self._name: value}))

    def _show(self) -> None:
        value = getattr(self._session.project.settings, self._name)
        self.reset.setEnabled(value != self._default)
        with QSignalBlocker(self.editor), QSignalBlocker(self.slider):
            if isinstance(self.editor, QComboBox):
                self.editor.setCurrentText(value)
            elif isinstance(self.editor, QCheckBox):
                self.editor.setChecked(value)
            elif isinstance(self.editor, QDoubleSpinBox):
                self.editor.setValue(value or 0)
                if value is not None and self._value_at(self.slider.value()) != value:
                    self.slider.setValue(
                        min(range(SLIDER_STEPS + 1), key=lambda n: abs(self._value_at(n) - value))
                    )

    def _value_at(self, place: int) -> float:
        share = place / SLIDER_STEPS
        if self._high < LOGARITHMIC_FROM or not place:
            return round(self._low + share * (self._high - self._low), 4)
        least = max(self._low, SMALLEST_ON_SLIDER)
        return float(f"{least * math.pow(self._high / least, share):.2g}")


class _Number(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        """Without trailing zeros."""
        text = f"{value:.5f}".rstrip("0").rstrip(".")
        return text.replace(".", self.locale().decimalPoint())
