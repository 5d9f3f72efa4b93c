"""Doing, undoing and redoing the project's actions."""

from collections.abc import Callable

from covey.app.model.session import Session
from covey.core.errors import CoveyError
from covey.core.project import Example
from covey.core.project.edits import Action, Retrack


class Editor:
    """An action that cannot apply says why, and changes nothing."""

    def __init__(self, session: Session) -> None:
        self._session, self._project = session, session.project

    def do(self, make: Callable[[], Action]) -> bool:
        def apply() -> Action:
            self._project.do(action := make())
            return action

        return self._changing(apply, "Done") is not None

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

    def _go_to(self, step: Callable[[], Action | None], verb: str) -> None:
        """Undo or redo, and show the frame that changed."""
        action = self._changing(step, verb)
        if action and action.retrack:
            self._session.end_pause()
        if action and action.frame != self._session.frame:
            self._session.playhead.play(False)
            self._session.playhead.seek(action.frame)

    def _changing(self, change: Callable[[], Action | None], verb: str) -> Action | None:
        session, examples = self._session, self._project.examples
        try:
            action = change()
        except CoveyError as error:
            session.refresh()
            session.noticed.emit(str(error))
            return None
        session.refresh()
        # Once all is tracked, dashed boxes after each "not an animal" would only be in the way.
        if self._project.examples != examples and not session.moment:
            session.try_out()
        if action:
            session.reported.emit(f"{verb}: {action.label}")
        return action
