"""The list of doubts, and the one that is being asked."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QLabel, QListWidget, QVBoxLayout, QWidget

from covey.app.commands import Commands
from covey.app.model.reviewer import Reviewer
from covey.app.model.session import Session
from covey.app.panels.buttons import button_grid, embolden
from covey.app.panels.portraits import Portraits
from covey.core.review import Doubt

MOST_LISTED = 200


class ReviewPanel(QWidget):
    """A click on a doubt goes to it."""

    def __init__(self, session: Session, reviewer: Reviewer, commands: Commands) -> None:
        super().__init__()
        self._session, self._reviewer = session, reviewer
        self._listed: list[Doubt] = []
        self._asked: Doubt | None = None
        self.question = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        embolden(self.question)
        self.portraits = Portraits(session)
        self.count = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.portraits.hide()
        self.doubts = QListWidget()
        self.doubts.setUniformItemSizes(True)
        self.doubts.setAccessibleName("Doubts")
        self.doubts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.doubts.currentRowChanged.connect(self._go_to)
        layout = QVBoxLayout(self)
        layout.addWidget(self.question)
        layout.addWidget(self.portraits)
        self._answers = button_grid(commands.answers, columns=2)
        self._start = button_grid([commands.next_doubt], columns=1)
        layout.addWidget(self._answers)
        layout.addWidget(self._start)
        layout.addWidget(self.count)
        layout.addWidget(self.doubts, 1)
        reviewer.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        reviewer, doubt = self._reviewer, self._reviewer.current
        idle = "Press N to go to the likeliest error." * bool(reviewer.doubts)
        self.question.setText(doubt.question if doubt else idle)
        self._answers.setVisible(doubt is not None)
        self._start.setVisible(doubt is None)
        if doubt is not self._asked:
            self._asked = doubt
            self.portraits.present(self._session.moment if doubt else None)
        self.count.setText(self._headline())
        with QSignalBlocker(self.doubts):
            if self._listed != reviewer.doubts[:MOST_LISTED]:
                self._listed = reviewer.doubts[:MOST_LISTED]
                self.doubts.clear()
                self.doubts.addItems([f"{d.title}  ·  frame {d.frame}" for d in self._listed])
            rows = (row for row, d in enumerate(self._listed) if doubt and d.is_like(doubt))
            self.doubts.setCurrentRow(next(rows, -1))

    def _headline(self) -> str:
        count = len(self._reviewer.doubts)
        if self._session.is_busy or not len(self._session.spans):
            return "Doubts are listed once tracking pauses or ends."
        if self._reviewer.is_stale and not count:
            return "Looking for likely errors…"
        if not count:
            return (
                self._reviewer.failure or "No doubts are left. A spot check measures what remains."
            )
        return f"{count:,} doubt{'s' * (count > 1)}, the most important first:"

    def _go_to(self, row: int) -> None:
        # Focus alone makes the first row current, and must not start a review.
        if row >= 0 and self.doubts.hasFocus():
            self._reviewer.show(self._listed[row])
