"""Putting the spot check's questions."""

from PySide6.QtCore import QObject, Signal

from covey.app.model.session import Moment, Session
from covey.core.errors import CoveyError
from covey.core.review.spot_check import Sample, SpotCheck


class Checker(QObject):
    """Each answer is stored, and brings the next sample on show."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.check = session, SpotCheck(session.project)
        session.moment_changed.connect(self.changed)

    @property
    def current(self) -> Sample | None:
        about = self._session.moment and self._session.moment.about
        return about if isinstance(about, Sample) else None

    def ask(self) -> None:
        try:
            sample = self.check.next_sample()
        except CoveyError as error:
            self._session.noticed.emit(str(error))
            return
        self._session.show_moment(Moment(sample.start, sample.stop, sample.animals, sample))
        self._session.select([])

    def answer(self, is_right: bool) -> None:
        sample = self.current
        # A key pressed twice must not pass a sample that has yet to appear.
        if sample and self._session.frame in range(sample.start, sample.stop):
            self.check.answer(sample, is_right)
            self.ask()

    def take_back(self) -> None:
        self.check.take_back()
        self.ask()

    def start_again(self) -> None:
        self.check.start_again()
        self.ask()
