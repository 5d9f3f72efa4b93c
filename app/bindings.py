"""What each command does to a workspace, and when it can."""

from collections.abc import Callable
from functools import partial

import numpy as np
import qtawesome as qta
from PySide6.QtGui import QAction

from covey.app.commands import Commands
from covey.app.model import guidance
from covey.app.model.session import Pick
from covey.app.model.worker import State
from covey.app.panels import questions
from covey.app.study.model import CHANGE
from covey.app.view.video_view import Tool
from covey.app.workspace import Workspace
from covey.core.boxes import centres_xy
from covey.core.review import Answer

ZOOM_STEP, TIMELINE_ZOOM_STEP = 1.5, 2.0
NUDGE_PX = 2  # on the screen, so zooming in makes it finer


class Bindings:
    """The commands outlive the workspace, so `release` them when it closes."""

    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        self._workspace, self._session, self._commands = workspace, workspace.session, commands
        handlers = self._editing() | self._correcting() | self._reviewing() | self._viewing()
        self._slots = {action: partial(_call, handler) for action, handler in handlers.items()}
        for action, slot in self._slots.items():
            action.triggered.connect(slot)
        self._session.view_changed.connect(self._enable)
        self._session.state_changed.connect(self._enable)
        workspace.study.model.changed.connect(self._enable)
        self._shown_state: tuple[object, ...] = ()
        for action in commands.all:
            action.setEnabled(True)
        commands.trails.setChecked(True)
        commands.neighbours.setChecked(True)
        commands.centred.setChecked(False)
        (commands.select if len(self._session.spans) else commands.draw).trigger()

    def release(self) -> None:
        for action, slot in self._slots.items():
            action.triggered.disconnect(slot)
        self._commands.undo.setText("&Undo")
        self._commands.redo.setText("&Redo")

    def _editing(self) -> dict[QAction, Callable[[], object]]:
        c, session, w = self._commands, self._session, self._workspace
        return {
            c.undo: self._undo,
            c.redo: self._redo,
            c.save: lambda: session.reported.emit(guidance.where_saved(session)),
            c.aim: lambda: w.view.crosshair.begin(draws=w.view.tool is not Tool.SELECT),
            c.select: partial(w.view.set_tool, Tool.SELECT),
            c.draw: partial(w.view.set_tool, Tool.EXAMPLE),
            c.add_box: self._start_adding,
            c.add_usual_box: lambda: w.corrector.add_usual_box(w.view.centre_xy),
            c.neighbours: lambda: setattr(
                w.corrector, "neighbours_follow", c.neighbours.isChecked()
            ),
            c.next_animal: self._select_next_animal,
            c.second_animal: self._select_second_animal,
            c.choose_from: partial(self._choose, starts=True),
            c.choose_until: partial(self._choose, starts=False),
            c.choose_all: partial(session.choose_frames, range(session.project.frame_count)),
            c.deselect: self._let_go,
            c.track: lambda: session.pause() if session.state is State.TRACKING else self._track(),
            c.stop: session.stop,
            c.retrack: lambda: self._track(again_from=session.frame),
            **{action: partial(self._nudge, change) for action, change in c.nudges.items()},
        }

    def _correcting(self) -> dict[QAction, Callable[[], object]]:
        c, corrector = self._commands, self._workspace.corrector
        return {
            c.swap: partial(self._answer_or, Answer.SWAPPED, corrector.swap),
            c.swap_briefly: partial(corrector.swap, until_contact=True),
            c.reassign: partial(self._reassign, until_contact=False),
            c.reassign_briefly: partial(self._reassign, until_contact=True),
            c.merge: corrector.merge,
            c.split: corrector.split,
            c.name: self._name,
            c.follow_again: self._follow_again,
            c.keyframe: corrector.make_keyframe,
            c.interpolate: corrector.interpolate,
            c.hide: corrector.hide,
            c.out_of_view: corrector.mark_out_of_view,
            c.verify: corrector.verify,
            c.unverify: partial(corrector.verify, on=False),
            c.deny: partial(self._answer_or, Answer.NOT_AN_ANIMAL, corrector.deny),
            c.delete_box: corrector.delete,
            c.delete_rest: corrector.delete_from_here,
            c.delete_track: corrector.delete_track,
        }

    def _reviewing(self) -> dict[QAction, Callable[[], object]]:
        c, reviewer, checker = self._commands, self._workspace.reviewer, self._workspace.checker
        return {
            c.next_doubt: reviewer.next,
            c.previous_doubt: reviewer.previous,
            c.yes: lambda: (
                checker.answer(True) if checker.current else reviewer.answer(Answer.SAME)
            ),
            c.spot_check: checker.ask,
            c.take_back: checker.take_back,
            c.check_again: lambda: questions.ask_to_forget(self._workspace, checker.start_again),
        }

    def _viewing(self) -> dict[QAction, Callable[[], object]]:
        c, session, w = self._commands, self._session, self._workspace
        second = max(round(session.fps), 1)
        return {
            c.follow: lambda: session.follow(not session.follows),
            c.play: lambda: session.playhead.play(not session.playhead.is_playing),
            c.back: partial(session.playhead.step, -1),
            c.forward: partial(session.playhead.step, 1),
            c.leap_back: partial(session.playhead.step, -second),
            c.leap_forward: partial(session.playhead.step, second),
            c.first: partial(session.playhead.step, -session.project.frame_count),
            c.last: partial(session.playhead.step, session.project.frame_count),
            c.zoom_in: partial(w.view.zoom, ZOOM_STEP),
            c.zoom_out: partial(w.view.zoom, 1 / ZOOM_STEP),
            c.fit: w.view.fit,
            c.centred: lambda: w.view.keep_centred(c.centred.isChecked()),
            c.timeline_in: partial(w.timeline.zoom, TIMELINE_ZOOM_STEP),
            c.timeline_out: partial(w.timeline.zoom, 1 / TIMELINE_ZOOM_STEP),
            c.trails: lambda: session.show_overlay("trails", c.trails.isChecked()),
            c.display: partial(w.display.show_beside, w.view),
            c.go_to: w.transport.ask_for_frame,
            c.next_panel: lambda: (w.tabs if w.view.hasFocus() else w.view).setFocus(),
            **{action: partial(w.show_panel, index) for index, action in enumerate(c.panels)},
        }

    def _undo(self) -> None:
        w = self._workspace
        if w.pursuer.is_busy:
            w.pursuer.cancel_last()
        else:
            (w.study.model if w.study.model.is_next() else w.editor).undo()

    def _redo(self) -> None:
        w = self._workspace
        if w.study.model.is_next(redo=True):
            w.study.model.undo(redo=True)
        else:
            w.editor.redo()

    def _track(self, again_from: int | None = None) -> None:
        self._workspace.view.setFocus()  # which completes a number that is being typed
        self._commands.select.trigger()
        self._session.track(again_from)

    def _start_adding(self) -> None:
        self._session.hold_still()
        self._workspace.view.set_tool(Tool.ADD_BOX)

    def _answer_or(self, answer: Answer, correct: Callable[[], None]) -> None:
        w = self._workspace
        if w.checker.current and answer is Answer.NOT_AN_ANIMAL:
            w.checker.answer(False)
        elif w.reviewer.concerns_selection():
            w.reviewer.answer(answer)
        elif self._session.selection:
            correct()

    def _follow_again(self) -> None:
        w, doubt = self._workspace, self._workspace.reviewer.current
        if doubt and doubt.outset and w.reviewer.concerns_selection():
            w.reviewer.follow()
        elif self._session.selected_animals:
            w.corrector.follow_again()

    def _nudge(self, change: tuple[int, ...]) -> None:
        step = NUDGE_PX * self._workspace.view.canvas.viewPixelSize()[0]
        self._workspace.corrector.nudge(step * np.array(change))

    def _reassign(self, until_contact: bool) -> None:
        session, w = self._session, self._workspace
        session.hold_still()
        animal = session.selected_animals[-1]
        when = "On the chosen frames" if session.chosen_frames else "From this frame on"
        when = "Up to its next contact" if until_contact else when
        then = partial(w.corrector.reassign, animal, until_contact=until_contact)
        questions.ask_identity(w, session, animal, when, then)

    def _name(self) -> None:
        w, animal = self._workspace, self._session.selected_animals[-1]
        questions.ask_name(w, self._session, animal, partial(w.corrector.name, animal))

    def _select_next_animal(self) -> None:
        """Where there are no tracks yet, the next outline."""
        session = self._session
        examples = [e for e in session.project.examples if e.frame == session.frame]
        animals: list[Pick] = sorted(session.rows["animal"].tolist())
        picks = animals or [*sorted(session.detections), *examples]
        after = max((picks.index(p) + 1 for p in session.selection if p in picks), default=0)
        session.select((picks[after:] or picks)[:1])

    def _select_second_animal(self) -> None:
        """The first one's nearest neighbour, and at each further press the next nearest."""
        session = self._session
        first, *second = session.selected_animals
        box = np.array(session.box_of(first) or (0, 0, 0, 0))
        apart = np.linalg.norm(centres_xy(session.rows["box"]) - centres_xy(box), axis=1)
        others = [a for a in session.rows["animal"][apart.argsort()].tolist() if a != first]
        after = others.index(second[0]) + 1 if second and second[0] in others else 0
        session.select([first, *(others[after:] or others)[:1]])

    def _choose(self, starts: bool) -> None:
        session, frame = self._session, self._session.frame
        old = session.chosen_frames or range(session.project.frame_count)
        frames = range(frame, old.stop) if starts else range(old.start, frame + 1)
        session.choose_frames(frames or range(frame, frame + 1))

    def _let_go(self) -> None:
        """Of one thing at each press, the most passing first."""
        session, w = self._session, self._workspace
        if w.pursuer.is_busy:
            w.pursuer.stop()
        elif w.view.tool is Tool.ADD_BOX:
            self._commands.select.trigger()
        elif session.chosen_frames:
            session.choose_frames(None)
        else:
            session.end_moment()
            session.select([])

    def _enable(self) -> None:
        c, session, project = self._commands, self._session, self._session.project
        tracking, doubt = session.state is State.TRACKING, self._workspace.reviewer.current
        is_following, study = self._workspace.pursuer.is_busy, self._workspace.study.model
        ready = session.has_example and not (session.is_busy or is_following)
        unfinished = project.next_frame < project.frames.stop or (
            project.settings.resolve and not project.census
        )
        on_animals = (
            *(c.swap_briefly, c.reassign, c.reassign_briefly, c.merge, c.split, c.name),
            *(c.keyframe, c.interpolate, c.hide, c.out_of_view, c.delete_rest, c.delete_track),
            *(c.second_animal, *c.nudges),
        )
        enabled = {
            (c.undo,): project.history.to_undo or study.is_next() or is_following,
            (c.redo,): (project.history.to_redo or study.is_next(redo=True)) and not is_following,
            on_animals: session.selected_animals,
            (c.swap,): session.selected_animals,
            (c.follow_again,): session.selected_animals or (doubt and doubt.outset),
            (c.deny,): session.selection or session.moment,
            (c.delete_box,): session.selection,
            (c.verify, c.unverify, c.next_doubt, c.previous_doubt): len(session.spans),
            (c.yes,): session.moment,
            (c.track,): tracking or (ready and unfinished),
            (c.stop,): tracking or session.state is State.PAUSED,
            (c.retrack,): ready and session.frame_is_tracked,
            (c.follow,): tracking,
            (c.export, c.report, c.spot_check, c.take_back, c.check_again): len(session.spans)
            and not session.is_busy,
        }
        for actions, allowed in enabled.items():
            for action in actions:
                action.setEnabled(bool(allowed))
        c.follow.setChecked(session.follows)
        self._reword()

    def _reword(self) -> None:
        c, session, history = self._commands, self._session, self._session.project.history
        for action, verb, step in (
            (c.undo, "Undo", history.to_undo),
            (c.redo, "Redo", history.to_redo),
        ):
            is_study = self._workspace.study.model.is_next(redo=action is c.redo)
            label = CHANGE if is_study else step.label if step else ""
            action.setText(f"&{verb}: {label.replace('&', '&&')}" if label else f"&{verb}")
        if self._shown_state != (session.state, session.playhead.is_playing):
            self._shown_state = session.state, session.playhead.is_playing
            tracking = session.state is State.TRACKING
            word = "Pause" if tracking else "Resume" if session.state is State.PAUSED else "Track"
            c.track.setText({"Pause": "&Pause", "Resume": "Res&ume", "Track": "&Track"}[word])
            c.track.setIconText(word)
            c.track.setToolTip(f"{word} (T)")
            c.track.setIcon(qta.icon(f"mdi6.{'pause' if tracking else 'play'}-circle-outline"))
            c.play.setIcon(qta.icon("mdi6.pause" if session.playhead.is_playing else "mdi6.play"))


def _call(handler: Callable[[], object], _checked: bool = False) -> None:
    handler()
