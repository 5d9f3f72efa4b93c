"""The window: opening, exporting and closing projects."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, cast

from platformdirs import user_data_path
from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from covey.app import dialogs, video_dialogs
from covey.app.commands import Commands
from covey.app.errors import explain
from covey.app.model.session import Session
from covey.app.network_prompt import NetworkPrompt
from covey.app.panels.welcome import Welcome
from covey.app.study.queue import BatchWindow
from covey.app.workspace import Workspace
from covey.core import formats
from covey.core.demo import write_demo
from covey.core.errors import CoveyError
from covey.core.project.footage import VideoNotFoundError
from covey.core.project.locating import create_another, open_or_create
from covey.core.video import Source, files_of

MOST_RECENT = 10


class MainWindow(QMainWindow):
    """Shows the welcome page, or the workspace of one project."""

    _job_done = Signal(object, object)

    def __init__(self, preferences: QSettings) -> None:
        super().__init__()
        self._preferences = preferences
        self._jobs = ThreadPoolExecutor(1, "covey-files")
        self._job_done.connect(self._finish_job, Qt.ConnectionType.QueuedConnection)
        self._network = NetworkPrompt(self)
        self.commands = c = Commands(self)
        self.workspace: Workspace | None = None
        self._welcome = Welcome([c.open, c.open_folder, c.demo])
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome)
        self.setCentralWidget(self._pages)
        self.setAcceptDrops(True)

        c.open.triggered.connect(lambda: self._ask_what_to_open(folder=False))
        c.open_folder.triggered.connect(lambda: self._ask_what_to_open(folder=True))
        c.demo.triggered.connect(self.open_demo)
        c.export.triggered.connect(self._ask_where_to_export)
        c.capture_rate.triggered.connect(self._ask_capture_rate)
        self.queue = BatchWindow(
            self, lambda: self.workspace.session.project if self.workspace else None
        )
        self.queue.project_chosen.connect(self.open)
        c.batch.triggered.connect(self.queue.present)
        c.afresh.triggered.connect(self._start_afresh)
        c.close.triggered.connect(self.close_project)
        c.quit.triggered.connect(self.close)
        c.keys.triggered.connect(lambda: dialogs.show_keys(self, c.all))
        c.about.triggered.connect(lambda: dialogs.show_about(self))
        self._list_recent()
        self.close_project()
        if not self.restoreGeometry(cast(QByteArray, preferences.value("geometry", QByteArray()))):
            self.resize(self.screen().availableSize().boundedTo(QSize(1366, 860)) * 0.96)

    def open(self, source: Source, afresh: bool = False, video_at: Sequence[Path] = ()) -> None:
        """Open a video, an image folder or a project. If that fails, what is open stays so."""
        if self.workspace and not afresh:
            project = self.workspace.session.project
            paths = [path.resolve() for path in files_of(source)]
            if paths in ([project.path.resolve()], project.footage.paths):
                return
        try:
            with ExitStack() as on_failure:
                project = on_failure.enter_context(
                    (create_another if afresh else open_or_create)(source)
                )
                if video_at:
                    project.footage.relocate(video_at)
                session = Session(
                    project, lambda: self._network.obtain(project.settings.proposals == "network")
                )
                on_failure.pop_all()
        except VideoNotFoundError as error:
            retry = partial(self.open, project.path, False)
            video_dialogs.ask_where_video_is(self, str(error), project.path, retry)
            return
        except (CoveyError, OSError) as error:
            dialogs.tell(self, str(error))
            return
        self.close_project()
        session.failed.connect(self._tracking_failed)
        self.workspace = Workspace(session, self.commands)
        self._pages.setCurrentIndex(self._pages.addWidget(self.workspace))
        self.workspace.view.setFocus()
        more = len(project.footage.paths) - 1
        self.setWindowTitle(f"{project.video_path.name}{f' and {more} more' * (more > 0)} – Covey")
        path = Path(source) if isinstance(source, Path | str) else project.path
        recent = [str(path.resolve()), *self._recent()]
        self._preferences.setValue("recent", list(dict.fromkeys(recent))[:MOST_RECENT])
        self._list_recent()

    def _start_afresh(self) -> None:
        if self.workspace:
            self.open(self.workspace.session.project.footage.paths, afresh=True)

    def _open_chosen(self, paths: list[Path]) -> None:
        if len(paths) == 1:
            self.open(paths[0])
        else:
            video_dialogs.ask_order(self, paths, self.open)

    def _ask_capture_rate(self) -> None:
        if self.workspace:
            project = self.workspace.session.project

            def apply(fps: float | None) -> None:
                if fps != project.footage.capture_fps:
                    project.footage.capture_fps = fps
                    again = project.footage.paths if project.is_blank else project.path
                    self.close_project()  # every reader and the tracker take the rate as they open
                    self.open(again)

            video_dialogs.ask_capture_rate(self, project.footage, apply)

    def open_demo(self) -> None:
        self._say("Drawing the demo scene…")
        self._start_job(partial(write_demo, user_data_path("Covey") / "demo"), self.open)

    def close_project(self) -> None:
        if self.workspace:
            self._jobs.submit(int).result()  # lets an export finish
            self._network.abandon()
            self.workspace.release()
            self._pages.removeWidget(self.workspace)
            self.workspace.deleteLater()
        self.workspace = None
        self.setWindowTitle("Covey")
        self._welcome.note.clear()
        for action in self.commands.all:
            action.setEnabled(action in self.commands.always)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._preferences.setValue("geometry", self.saveGeometry())
        self.hide()
        self.queue.release()
        self.close_project()
        self._jobs.shutdown()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._open_chosen(
            [Path(u.toLocalFile()) for u in event.mimeData().urls() if u.isLocalFile()]
        )

    def _recent(self) -> list[str]:
        return cast(list[str], self._preferences.value("recent", [], list))

    def _list_recent(self) -> None:
        menu = self.commands.recent
        menu.clear()
        for name in self._recent():
            # Queued, because opening refills this menu.
            action = menu.addAction(name.replace("&", "&&"))
            action.triggered.connect(
                lambda _=False, n=name: QTimer.singleShot(0, self, partial(self.open, Path(n)))
            )
        menu.setEnabled(not menu.isEmpty())

    def _ask_what_to_open(self, folder: bool) -> None:
        start = Path(self._recent()[0]).parent if self._recent() else Path.home()
        dialogs.ask_what_to_open(self, start, folder, self._open_chosen)

    def _ask_where_to_export(self) -> None:
        if self.workspace:
            dialogs.ask_where_to_export(self, self.workspace.session.project.path, self._export)

    def _export(self, format: str, path: Path) -> None:
        if self.workspace:
            self._say("Exporting…")
            project = self.workspace.session.project
            unfinished = project.next_frame < project.frames.stop
            done = f"Exported {f'the frames before {project.next_frame} ' * unfinished}to {path}"
            self._start_job(
                partial(formats.export, project, format, path), lambda _: self._say(done)
            )

    def _tracking_failed(self, message: str) -> None:
        dialogs.tell(
            self,
            message,
            "Tracking has stopped. Your corrections and the frames tracked so far are saved.",
        )

    def _say(self, message: str) -> None:
        if self.workspace:
            self.workspace.session.reported.emit(message)
        else:
            self._welcome.note.setText(message)

    def _start_job(self, job: Callable[[], Any], then: Callable[[Any], None]) -> None:
        self._jobs.submit(job).add_done_callback(lambda done: self._job_done.emit(done, then))

    def _finish_job(self, done: Future[Any], then: Callable[[Any], None]) -> None:
        if error := done.exception():
            self._say("")
            dialogs.tell(self, explain(error))
        elif self.isVisible():
            then(done.result())
