"""Turning what the user does to the selection into the project's actions."""

from collections.abc import Callable

from covey.app.model.session import Session
from covey.core.boxes import Box
from covey.core.errors import CoveyError
from covey.core.project import Example, actions
from covey.core.project.edits import Action, Retrack
from covey.core.project.rows import END


class Editor:
    """Every method is one step of undo. One that cannot apply says why and changes nothing."""

    def __init__(self, session: Session) -> None:
        self._session, self._project = session, session.project

    def add_example(self, box: Box) -> None:
        session = self._session
        self._do(lambda: actions.add_example(session.frame, session.picture, box))

    def add_box(self, box: Box) -> None:
        """Give the box to the selected animal if it has none here, and else to a new one."""
        session = self._session
        missing = [a for a in session.selected_animals if session.box_of(a) is None]
        known = set(session.rows["animal"].tolist())
        self.place_box(missing[-1] if missing else None, box)
        session.select([a for a in session.rows["animal"].tolist() if a not in known])

    def place_box(self, animal: int | None, box: Box) -> None:
        self._do(lambda: actions.place_box(self._project, self._session.frame, animal, box))

    def swap(self) -> None:
        session = self._session
        animals = sorted(session.selected_animals, key=lambda a: session.box_of(a) is None)
        if len(animals) == 2:
            self._do(lambda: actions.swap(self._project, session.frame, *animals))
        else:
            session.noticed.emit("Click one animal and Shift-click the other, then swap.")

    def reassign(self, animal: int, other: int | None) -> None:
        if self._do(lambda: actions.swap(self._project, self._session.frame, animal, other)):
            self._session.select([other] if other else [])

    def deny(self) -> None:
        """Mark the selection as not an animal, and remove its track if it has one."""
        session, pick = self._session, self._session.selection[-1]

        def denial() -> Action:
            box = session.box_of(pick)
            if box is None:
                raise CoveyError(f"Animal {pick} has no box on this frame.")
            animal = pick if isinstance(pick, int) else None
            return actions.deny(self._project, session.frame, box, animal)

        if self._do(denial):
            session.select([])

    def delete_box(self) -> None:
        pick, frame = self._session.selection[-1], self._session.frame
        if isinstance(pick, Example):
            self._do(lambda: actions.remove_example(pick))
        elif isinstance(pick, int):
            self._delete(frame, frame + 1)
        else:
            self.deny()

    def delete_from_here(self) -> None:
        self._delete(self._session.frame, END)

    def delete_track(self) -> None:
        self._delete(0, END)

    def undo(self) -> None:
        if self._can_step(self._project.history.to_undo):
            self._go_to(self._project.undo, "Undone")

    def redo(self) -> None:
        if self._can_step(self._project.history.to_redo):
            self._go_to(self._project.redo, "Redone")

    def _can_step(self, action: Action | None) -> bool:
        """A run must not have its tracks or its examples pulled from under it."""
        if (
            action
            and self._session.is_busy
            and any(isinstance(e, Retrack | Example) for e in action.edits)
        ):
            self._session.noticed.emit(f"Pause first, to undo or redo this: {action.label}.")
            return False
        return True

    def _delete(self, start: int, stop: int) -> None:
        animal = self._session.selected_animals[-1]
        self._do(lambda: actions.delete(self._project, animal, start, stop))

    def _do(self, make: Callable[[], Action]) -> bool:
        def apply() -> Action:
            self._project.do(action := make())
            return action

        return self._changing(apply, "Done") is not None

    def _go_to(self, step: Callable[[], Action | None], verb: str) -> None:
        """Undo or redo, and show the frame that changed."""
        action = self._changing(step, verb)
        if action and action.retrack:
            self._session.end_pause()
        if action and action.frame != self._session.frame:
            self._session.seek(action.frame)

    def _changing(self, change: Callable[[], Action | None], verb: str) -> Action | None:
        session, examples = self._session, self._project.examples
        try:
            action = change()
        except CoveyError as error:
            session.refresh()
            session.noticed.emit(str(error))
            return None
        session.refresh()
        if self._project.examples != examples:
            session.try_out()
        if action:
            session.reported.emit(f"{verb}: {action.label}")
        return action
