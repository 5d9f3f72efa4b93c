"""Going through the doubts, one key at a time."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from covey.app.model.background import Background
from covey.app.model.editor import Editor
from covey.app.model.pursuer import Pursuer
from covey.app.model.session import Moment, Session
from covey.core.project.edits import Action
from covey.core.review import Answer, Doubt, Review

BREATH_MS = 250  # listing competes for Python's lock, so it waits until an edit is on the screen


class Reviewer(QObject):
    """Keeps the list up with every edit. It is empty while tracking runs."""

    changed = Signal()

    def __init__(self, session: Session, editor: Editor, pursuer: Pursuer) -> None:
        super().__init__()
        self._session, self._editor, self._pursuer = session, editor, pursuer
        self._review, self._jobs = Review(session.project), Background("review")
        self.doubts: list[Doubt] = []
        self.current: Doubt | None = None
        self.is_stale, self.failure = True, ""
        self._seen: list[Doubt] = []  # skipped ones wait until the rest are done
        self._advances = self._is_answering = False
        self._listed_for: object = None
        self._breath = QTimer(self, singleShot=True, interval=BREATH_MS)
        self._breath.timeout.connect(self._start_listing)
        self._jobs.failed.connect(self._fail)
        session.tracks_changed.connect(self._list)
        session.moment_changed.connect(self._follow_moment)
        self._list()

    def close(self) -> None:
        self._breath.stop()
        self._jobs.close()

    def show(self, doubt: Doubt) -> None:
        session = self._session
        self._seen = [*(seen for seen in self._seen if not seen.is_like(doubt)), doubt]
        session.show_moment(Moment(doubt.start, doubt.stop, doubt.animals, doubt, doubt.box))
        session.select([*dict.fromkeys(filter(None, (doubt.other, *doubt.animals[:1])))])

    def next(self) -> None:
        session = self._session
        if session.is_busy:
            session.noticed.emit("The doubts are listed when tracking pauses or ends.")
        elif self.is_stale:
            self._advances = True
            if self._breath.isActive():
                self._start_listing()
        elif self.failure:
            session.noticed.emit(self.failure)
        elif self.doubts:
            self.show(
                next((d for d in self.doubts if not self._was_seen(d)), None) or self._again()
            )
        else:
            session.end_moment()
            session.reported.emit("No doubts are left.")

    def previous(self) -> None:
        earlier = [d for d in self._seen if not (self.current and d.is_like(self.current))]
        if still_open := [d for seen in earlier for d in self.doubts if d.is_like(seen)]:
            self._seen = earlier
            self.show(still_open[-1])

    def concerns_selection(self) -> bool:
        """Whether S and X answer the doubt on show, rather than edit something else."""
        session, doubt = self._session, self.current
        if doubt is None or session.chosen_frames:
            return False
        if not session.selection or not (doubt.animals or doubt.box):
            return True
        return any(pick in doubt.animals for pick in session.selection)

    def answer(self, answer: Answer) -> None:
        session, doubt = self._session, self.current
        if doubt is None:
            self.next()
        elif answer is Answer.SAME and doubt.box:
            self.follow()
        elif self._can_answer():
            chosen = tuple(session.selected_animals[::-1])
            frame = None if session.playhead.is_playing else session.frame
            self._is_answering = True
            self._jobs.run(
                partial(self._review.answer, doubt, answer, chosen, frame),
                partial(self._apply, session.spans),
            )

    def follow(self) -> None:
        """Track the animal in doubt into the frames where it has no box."""
        if self.current and (outset := self.current.outset) and self._can_answer():
            self._pursuer.follow(outset)

    def _can_answer(self) -> bool:
        """Not while something is under way that may change the question."""
        return not (self._is_answering or self.is_stale or self._pursuer.is_busy)

    def _was_seen(self, doubt: Doubt) -> bool:
        return any(doubt.is_like(seen) for seen in self._seen)

    def _again(self) -> Doubt:
        self._seen = []
        return self.doubts[0]

    def _apply(self, asked_of: np.ndarray, action: Action) -> None:
        self._is_answering = False
        if self._session.spans is not asked_of:
            self._session.noticed.emit("The tracks changed meanwhile, so please answer again.")
        elif self._editor.do(lambda: action):
            self.next()

    def _fail(self, message: str) -> None:
        if not self._is_answering:
            self.doubts, self.failure, self.is_stale = [], message, False
        self._is_answering = self._advances = False
        self._session.noticed.emit(message)
        self.changed.emit()

    def _list(self) -> None:
        session = self._session
        state = None if session.is_busy else session.spans
        if state is self._listed_for:
            return
        self._listed_for, self.is_stale = state, True
        self._jobs.drop()
        if session.is_busy:
            self.doubts = []
            self._breath.stop()
        else:
            self._breath.start()
        self.changed.emit()

    def _start_listing(self) -> None:
        self._breath.stop()
        self._jobs.replace(self._review.doubts, self._take)

    def _take(self, doubts: list[Doubt]) -> None:
        self.doubts, self.is_stale, self.failure = doubts, False, ""
        self._session.show_doubts(doubts)
        if self._advances:
            self._advances = False
            self.next()
        elif asked := self.current:
            self.current = next((doubt for doubt in doubts if doubt.is_like(asked)), None)
            self._session.reword_moment(self.current)
        self.changed.emit()

    def _follow_moment(self) -> None:
        about = self._session.moment and self._session.moment.about
        self.current = about if isinstance(about, Doubt) else None
        self.changed.emit()
