"""The bar under the video: play, step, the frame's number and time, and zoom."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QLabel, QSizePolicy, QSpinBox, QToolBar

from covey.app.commands import Commands
from covey.app.model.session import Session


class Transport(QToolBar):
    """Typing a number goes to that frame."""

    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__(iconSize=QSize(20, 20))
        self._session = session
        self.frame = QSpinBox(maximum=session.project.frame_count - 1)
        self.frame.setKeyboardTracking(False)
        self.frame.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.frame.setAccessibleName("Frame")
        self.frame.valueChanged.connect(session.playhead.seek)
        self._time = QLabel()
        self._time.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addActions(
            [commands.first, commands.back, commands.play, commands.forward, commands.last]
        )
        for widget in (QLabel("  Frame "), self.frame, self._time):
            self.addWidget(widget)
        self.addActions(
            [
                commands.follow,
                commands.centred,
                commands.display,
                commands.zoom_out,
                commands.zoom_in,
                commands.fit,
            ]
        )
        session.view_changed.connect(self._show)

    def ask_for_frame(self) -> None:
        self._session.hold_still()
        self.frame.setFocus()
        self.frame.selectAll()

    def _show(self) -> None:
        project, frame = self._session.project, self._session.frame
        if not self.frame.hasFocus():
            with QSignalBlocker(self.frame):
                self.frame.setValue(frame)
        minutes, seconds = divmod(round(project.times_s[frame], 2), 60)
        self._time.setText(f"   {minutes:.0f}:{seconds:05.2f}" if project.has_clock else "")
