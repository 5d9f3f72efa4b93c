"""The live parameters, and the overlays that show what they do."""

from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QGroupBox,
    QLabel,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from covey.app.model.session import Session
from covey.app.panels.parameter_row import ParameterRow
from covey.core.settings import Settings, presets

LEGEND = '<font color="#ff7800">●</font> likely &nbsp; <font color="#286eff">●</font> unlikely'
OVERLAYS = {
    "scores": (
        "Show the detector's scores",
        "A dot for each place scored: orange is like an animal, blue is not.",
    ),
    "response": (
        "Show the selected tracker's response",
        "Where the selected animal's tracker thinks that it is: orange is likely, blue is not.",
    ),
    "graph": (
        "Show the selected tracker's neighbour graph",
        "Lines join the samples that look alike, which ρ3 keeps responding alike.",
    ),
}


class ParametersPanel(QWidget):
    """The overlays stay in sight while the parameters scroll."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        layout = QVBoxLayout(self)
        layout.setSpacing(3)
        self.preset = QComboBox()
        self.preset.setAccessibleName("Preset")
        for index, (name, preset) in enumerate(presets().items()):
            self.preset.addItem("", name)
            self.preset.setItemData(index, preset["help"], Qt.ItemDataRole.ToolTipRole)
        self.preset.activated.connect(self._choose_preset)
        layout.addWidget(self.preset)

        self.overlays = {name: QCheckBox(text) for name, (text, _) in OVERLAYS.items()}
        for name, tick in self.overlays.items():
            tick.setToolTip(OVERLAYS[name][1])
            tick.toggled.connect(partial(session.show_overlay, name))
            layout.addWidget(tick)
        self._legend, self.kept_features = QLabel(LEGEND), QLabel()
        layout.addWidget(self._legend)
        layout.addWidget(self.kept_features)

        self.rows: dict[str, ParameterRow] = {}
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setFrameShape(QFrame.Shape.NoFrame)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setWidget(self._make_groups())
        layout.addWidget(self.scroller)
        session.settings_changed.connect(self._show_preset)
        session.view_changed.connect(self._show_kept_features)
        self._show_preset()
        self._show_kept_features()

    def _make_groups(self) -> QWidget:
        page = QWidget()
        groups = QVBoxLayout(page)
        groups.setContentsMargins(0, 4, 4, 0)
        for title, members in groupby(Settings.wordings().items(), lambda item: item[1].group):
            group = QGroupBox(title)
            rows = QVBoxLayout(group)
            rows.setSpacing(3)
            for name, _ in members:
                self.rows[name] = ParameterRow(self._session, name)
                rows.addWidget(self.rows[name])
            groups.addWidget(group)
        return page

    def _choose_preset(self) -> None:
        animals = self._session.project.settings.animals
        chosen = Settings.from_preset(self.preset.currentData())
        self._session.change_settings(chosen.changed({"animals": animals}))

    def _show_preset(self) -> None:
        settings = self._session.project.settings
        changed = settings.changed({"animals": None}) != Settings.from_preset(settings.preset)
        for index, (name, preset) in enumerate(presets().items()):
            note = ", changed" if changed and name == settings.preset else ""
            self.preset.setItemText(index, f"Preset: {preset['title']}{note}")
        self.preset.setCurrentIndex(self.preset.findData(settings.preset))

    def _show_kept_features(self) -> None:
        session = self._session
        self._legend.setVisible(session.overlays.scores or session.overlays.need_trackers)
        self.kept_features.setVisible(session.overlays.need_trackers)
        kept = session.insight and session.insight.kept_features
        if session.overlays.need_trackers and not session.selected_animals:
            self.kept_features.setText("Click a tracked animal to see its tracker.")
        elif kept:
            self.kept_features.setText(
                f"Feature sharing (ρ1) keeps {kept[0]} of {kept[1]} features."
            )
        else:
            self.kept_features.setText("")
