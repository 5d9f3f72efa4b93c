"""Turning what the user does to the selection into the project's actions."""

from collections.abc import Callable
from functools import partial

import numpy as np

from covey.app.model.editor import Editor
from covey.app.model.pursuer import Pursuer
from covey.app.model.session import Session
from covey.core.boxes import Box, boxes_around
from covey.core.project import Example, Project, actions
from covey.core.project.edits import Action, Naming
from covey.core.project.rows import END
from covey.core.review.doubt import Outset

FADE_S = 0.5


class Corrector:
    """Each method is one step of undo. Most apply to the chosen frames, if there are any."""

    def __init__(self, session: Session, editor: Editor, pursuer: Pursuer) -> None:
        self._session, self._project = session, session.project
        self._editor, self._pursuer = editor, pursuer
        self.neighbours_follow = True

    def add_example(self, box: Box) -> None:
        session = self._session
        self._editor.do(lambda: actions.add_example(session.frame, session.picture, box))

    def add_box(self, box: Box) -> None:
        if self.neighbours_follow:
            self._follow(self._owner_of_new_box(), box)
        else:
            self._place(self._owner_of_new_box(), box)

    def add_usual_box(self, centre_xy: tuple[float, float]) -> None:
        """For the keyboard: a box of the usual size, to be nudged into place."""
        session = self._session
        boxes = [*session.rows["box"], *(example.box for example in self._project.examples)]
        size = np.median(boxes, axis=0)[2:] if boxes else np.array(self._project.size_wh) / 10
        box = Box(*boxes_around(np.array(centre_xy), size).tolist())
        self._place(self._owner_of_new_box(), box)

    def move_box(self, animal: int, box: Box) -> None:
        if self.neighbours_follow and self._chosen_round_here:
            self._follow(animal, box)
        else:
            self._place(animal, box)

    def nudge(self, change: np.ndarray) -> None:
        if box := self._own_box():
            self._place(self._animal, Box(*(box + change).tolist()))

    def make_keyframe(self) -> None:
        if box := self._own_box():
            self._do(actions.place_box, self._session.frame, self._animal, box)

    def follow_again(self) -> None:
        if self._own_box():
            self._follow(self._animal, None)

    def interpolate(self) -> None:
        self._do(actions.interpolate, self._animal, *self._chosen_or_here)

    def swap(self, until_contact: bool = False) -> None:
        session = self._session
        animals = sorted(session.selected_animals, key=lambda a: session.box_of(a) is None)
        if len(animals) == 2:
            self._exchange(animals[0], animals[1], until_contact)
        else:
            session.noticed.emit("Click one animal and Shift-click the other, then swap.")

    def reassign(self, animal: int, other: int | None, until_contact: bool = False) -> None:
        if self._exchange(animal, other, until_contact):
            self._session.select([other] if other else [])

    def merge(self) -> None:
        session = self._session
        if len(animals := session.selected_animals) != 2:
            session.noticed.emit("Click one track and Shift-click the other, then merge.")
        elif self._do(actions.merge, *animals):
            session.select([animal for animal in animals if animal in session.spans[:, 1]])

    def split(self) -> None:
        self._do(actions.split, self._session.frame, self._animal)

    def name(self, animal: int, naming: Naming) -> None:
        self._do(actions.name, animal, naming)

    def hide(self) -> None:
        start, stop = self._chosen_or_here
        is_hidden = self._project.draft().track(self._animal, start, start + 1)["hidden"].any()
        self._do(actions.hide, self._animal, start, stop, not is_hidden)

    def mark_out_of_view(self) -> None:
        def mark(project: Project, animal: int, frame: int) -> Action:
            frames = self._session.chosen_frames or actions.until_back(project, animal, frame)
            return actions.mark_out_of_view(project, animal, frames.start, frames.stop)

        self._do(mark, self._animal, self._session.frame)

    def verify(self, on: bool = True) -> None:
        self._do(actions.verify, self._session.selected_animals, *self._chosen_or_here, on)

    def deny(self) -> None:
        """Mark the selection as not an animal, and remove its track if it has one."""
        session, pick = self._session, self._session.selection[-1]
        if isinstance(pick, int):
            done = self._do(actions.deny_track, pick, session.frame)
        else:
            done = self._do(actions.deny, session.frame, session.box_of(pick))
        if done:
            session.select([])

    def delete(self) -> None:
        pick = self._session.selection[-1]
        if isinstance(pick, Example):
            self._editor.do(lambda: actions.remove_example(pick))
        elif isinstance(pick, int):
            self._do(actions.delete, pick, *self._chosen_or_here)
        else:
            self.deny()

    def delete_from_here(self) -> None:
        self._do(actions.delete, self._animal, self._session.frame, END)

    def delete_track(self) -> None:
        self._do(actions.delete, self._animal)

    @property
    def _animal(self) -> int:
        return self._session.selected_animals[-1]

    @property
    def _chosen_or_here(self) -> tuple[int, int]:
        frames = self._session.chosen_frames or range(self._session.frame, self._session.frame + 1)
        return frames.start, frames.stop

    @property
    def _chosen_round_here(self) -> range | None:
        frames = self._session.chosen_frames
        return frames if frames and self._session.frame in frames else None

    def _owner_of_new_box(self) -> int:
        """The selected animal if it has no box here and is not being followed; else a new one."""
        session = self._session
        missing = [a for a in session.selected_animals if session.box_of(a) is None]
        return missing[-1] if missing and not self._pursuer.is_busy else self._project.new_animal()

    def _follow(self, animal: int, box: Box | None) -> None:
        self._pursuer.follow(Outset(self._session.frame, animal, box, self._chosen_round_here))

    def _own_box(self) -> Box | None:
        self._session.hold_still()
        box = self._session.box_of(self._animal)
        if box is None:
            self._session.noticed.emit(f"Animal {self._animal} has no box here. I draws one.")
        return box

    def _place(self, animal: int, box: Box) -> None:
        fade_s = FADE_S * self.neighbours_follow
        if self._do(actions.place_box, self._session.frame, animal, box, fade_s):
            self._session.select([animal])

    def _exchange(self, animal: int, other: int | None, until_contact: bool) -> bool:
        frame = self._session.frame
        frames = self._session.chosen_frames or range(frame, END)
        if until_contact:
            frames = range(frame, actions.next_contact(self._project, frame, animal, other))
        return self._do(actions.swap, frames.start, animal, other, frames.stop)

    def _do(self, action: Callable[..., Action], *arguments: object) -> bool:
        done = self._editor.do(partial(action, self._project, *arguments))
        if done and self._session.chosen_frames:  # or the next edit would fall on them unawares
            self._session.choose_frames(None)
        return done
