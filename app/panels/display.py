"""Adjusting how the video and its boxes are shown."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QSlider,
    QWidget,
)

from covey.app.model.overlays import Labels, Overlays
from covey.app.model.session import Session

Button = QDialogButtonBox.StandardButton


class DisplayDialog(QDialog):
    """Stays open beside the video, which follows at once. Tracking and exports are untouched."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)  # no tool window, whose arrows and Esc the video would take
        self.setWindowTitle("Display")
        form = QFormLayout(self)
        self.sliders = {}
        for name in ("brightness", "contrast"):
            slider = QSlider(Qt.Orientation.Horizontal)
            slider.setRange(-50, 50)
            slider.setMinimumWidth(180)
            slider.valueChanged.connect(lambda to, name=name: session.show_overlay(name, to / 50))
            form.addRow(f"&{name.capitalize()}", slider)
            self.sliders[name] = slider
        self.trail = QDoubleSpinBox(suffix=" s", decimals=1, minimum=0.1, maximum=20)
        self.labels = QComboBox()
        self.labels.addItems([kind.value for kind in Labels])
        self._reset()
        self.trail.valueChanged.connect(lambda to: session.show_overlay("trail_s", to))
        self.labels.currentTextChanged.connect(
            lambda to: session.show_overlay("labels", Labels(to))
        )
        buttons = QDialogButtonBox(Button.Reset | Button.Close)
        buttons.button(Button.Reset).clicked.connect(self._reset)
        buttons.rejected.connect(self.close)
        form.addRow("&Trails", self.trail)
        form.addRow("&Labels", self.labels)
        form.addRow(buttons)

    def show_beside(self, view: QWidget) -> None:
        self.adjustSize()
        self.move(view.mapToGlobal(view.rect().bottomRight()) - QPoint(0, self.height()))
        self.show()
        self.activateWindow()

    def _reset(self) -> None:
        for slider in self.sliders.values():
            slider.setValue(0)
        self.trail.setValue(Overlays.trail_s)
        self.labels.setCurrentText(Overlays.labels.value)
