"""The line that says what to do next, and the progress of tracking."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QSizePolicy, QWidget

from covey.app.model import guidance
from covey.app.model.session import Session

NOTICE_MS, NOTICE_MS_PER_LETTER = 4000, 70
PROGRESS_REFRESH_MS = 250
STYLE = "padding: 7px 10px; font-weight: 600; background: {}; color: {};"


class Banner(QLabel):
    """Advice, or for a few seconds the reason why something could not be done."""

    def __init__(self, session: Session) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._session = session
        self._seen = session.state, session.awaits_preview
        self._notice = QTimer(self, singleShot=True)
        self._notice.timeout.connect(self._end_notice)
        session.noticed.connect(self._show_notice)
        session.reported.connect(self._end_notice)
        session.view_changed.connect(self._advise)
        session.state_changed.connect(self._advise)
        self._end_notice()

    def _advise(self) -> None:
        session, (state, awaited) = self._session, self._seen
        self._seen = session.state, session.awaits_preview
        is_outdated = session.state is not state or (session.awaits_preview and not awaited)
        if self._notice.isActive() and is_outdated:
            self._end_notice()
        elif not self._notice.isActive():
            self.setText(guidance.next_step(self._session))

    def _show_notice(self, message: str) -> None:
        self._notice.start(NOTICE_MS + NOTICE_MS_PER_LETTER * len(message))
        self.setStyleSheet(STYLE.format("#ffc857", "black"))
        self.setText(message)

    def _end_notice(self) -> None:
        self._notice.stop()
        self.setStyleSheet(STYLE.format("#1f6f5c", "white"))
        self._advise()


class StatusLine(QWidget):
    """The last thing done, and frames tracked with the speed and time left."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._method = session, ""
        self.message = QLabel(guidance.where_saved(session))
        self.message.setTextFormat(Qt.TextFormat.PlainText)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.figures = QLabel()
        self.bar = QProgressBar(maximum=len(session.project.frames), textVisible=False)
        self.bar.setFixedSize(160, 12)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 3, 8, 3)
        layout.addWidget(self.message, 1)
        layout.addWidget(self.figures)
        layout.addWidget(self.bar)
        timer = QTimer(self, interval=PROGRESS_REFRESH_MS)
        timer.timeout.connect(self._show)
        session.state_changed.connect(lambda: timer.start() if session.is_busy else timer.stop())
        session.state_changed.connect(self._show)
        session.view_changed.connect(self._show_method)
        session.reported.connect(self.message.setText)
        self._show()

    def _show_method(self) -> None:
        if self._session.method_summary != self._method:
            self._method = self._session.method_summary
            self.message.setText(self._method)

    def _show(self) -> None:
        if not self._session.is_closed:
            done, text = guidance.progress(self._session)
            self.bar.setValue(done)
            self.figures.setText(text)
