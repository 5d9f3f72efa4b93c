"""The spot check's question, and the error rates so far."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from covey.app.commands import Commands
from covey.app.model.checker import Checker
from covey.app.model.session import Session
from covey.app.panels.buttons import button_grid, embolden
from covey.app.panels.portraits import Portraits
from covey.core.review.spot_check import CONFIDENCE, Subject

INTRODUCTION = (
    "How good are the tracks? Press Ask me, and judge boxes, frames and identities that Covey "
    "picks at random. If 72 of one kind are all right, fewer than 5% are wrong."
)


class SpotCheckPanel(QWidget):
    """The rates narrow with every answer."""

    def __init__(self, session: Session, checker: Checker, commands: Commands) -> None:
        super().__init__()
        self._session, self._checker = session, checker
        self.question = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.portraits, self.rates = Portraits(session), QLabel(wordWrap=True)
        layout = QVBoxLayout(self)
        layout.addWidget(self.question)
        layout.addWidget(button_grid(commands.checks, columns=2))
        layout.addWidget(self.rates)
        layout.addWidget(self.portraits)
        layout.addStretch()
        checker.changed.connect(self._ask)
        session.tracks_changed.connect(self._show_rates)
        self._ask()

    def _ask(self) -> None:
        sample = self._checker.current
        self.question.setText(sample.question if sample else INTRODUCTION)
        embolden(self.question, sample is not None)
        is_link = sample is not None and sample.subject is Subject.LINK
        self.portraits.present(self._session.moment if is_link else None)
        self._show_rates()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_rates()

    def _show_rates(self) -> None:
        if not self.isVisible():
            return
        check = self._checker.check
        lines = [f"<b>{fault}</b><br>{rate}" for fault, rate in check.rates().items()]
        if any(rate.asked for rate in check.rates().values()):
            lines.append(f"In brackets, the {CONFIDENCE:.0%} confidence interval.")
        if check.is_outdated():
            lines.append("The tracks have changed since the first answer. Start again to be exact.")
        self.rates.setText("".join(f"<p>{line}</p>" for line in lines))
