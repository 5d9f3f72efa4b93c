"""A strip that says what is wrong with the video. It shows only if something is."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton

from covey.app.model.session import Session


class FaultNote(QFrame):
    """Damaged frames come to light as they are read, by the tracker or for show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._faults = session, session.project.footage.faults
        self._described: tuple[object, str] = None, ""
        self.setStyleSheet("FaultNote, QLabel { background: #ffe3a3; color: black; }")
        self.label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.button = QPushButton("Go to the next")
        self.button.clicked.connect(self._go_to_next)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 3, 6, 3)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.button)
        self.hide()
        session.view_changed.connect(self._refresh)
        session.tracks_changed.connect(self._refresh)

    def _refresh(self) -> None:
        faults = self._faults
        if self._described[0] is not faults.damaged:
            self._described = faults.damaged, faults.describe()
        text = self._described[1]
        self.label.setText(
            "This frame is damaged. " * faults.is_damaged(self._session.frame) + text
        )
        self.button.setVisible(bool(faults.damaged or faults.after_skips))
        self.setVisible(bool(text))

    def _go_to_next(self) -> None:
        frames = sorted([start for start, _ in self._faults.damaged] + self._faults.after_skips)
        self._session.playhead.play(False)
        self._session.playhead.seek(next((n for n in frames if n > self._session.frame), frames[0]))
