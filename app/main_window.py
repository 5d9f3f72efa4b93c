"""The window: opening, importing, exporting and closing projects.

Whatever needs the engine is imported where it is used, so that the window shows at once.
"""

from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from platformdirs import user_data_path
from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from covey.app import dialogs
from covey.app.commands import Commands
from covey.app.key_sheet import show_keys
from covey.app.network_prompt import NetworkPrompt
from covey.app.panels.welcome import Welcome
from covey.app.recent import Recent
from covey.app.transfer.job_dialog import JobDialog
from covey.app.waiting import Waiter
from covey.core import Progress
from covey.core.errors import CoveyError, VideoNotFoundError

if TYPE_CHECKING:
    from covey.app.study.queue import BatchWindow
    from covey.app.workspace import Workspace
    from covey.core.project import Project
    from covey.core.video import Source


class MainWindow(QMainWindow):
    """Shows the welcome page, or the workspace of one project."""

    def __init__(self, preferences: QSettings) -> None:
        super().__init__()
        self._preferences = preferences
        self.waiter = Waiter(self)
        self._network = NetworkPrompt(self)
        self.commands = c = Commands(self)
        self._recent = Recent(preferences, c.recent, self.open)
        self.workspace: Workspace | None = None
        self._pages = QStackedWidget()
        self._pages.addWidget(Welcome([c.open, c.open_folder, c.demo]))
        self.setCentralWidget(self._pages)
        self.setAcceptDrops(True)

        c.open.triggered.connect(lambda: self._ask_what_to_open(folder=False))
        c.open_folder.triggered.connect(lambda: self._ask_what_to_open(folder=True))
        c.demo.triggered.connect(self.open_demo)
        c.import_tracks.triggered.connect(self._ask_what_to_import)
        c.export.triggered.connect(lambda: self._ask_what_to_export("csv"))
        c.report.triggered.connect(lambda: self._ask_what_to_export("report"))
        c.capture_rate.triggered.connect(self._ask_capture_rate)
        c.batch.triggered.connect(lambda: self.queue.present())
        c.afresh.triggered.connect(self._start_afresh)
        c.close.triggered.connect(self.close_project)
        c.quit.triggered.connect(self.close)
        c.keys.triggered.connect(lambda: show_keys(self, c))
        c.about.triggered.connect(lambda: dialogs.show_about(self))
        self.close_project()
        if not self.restoreGeometry(cast(QByteArray, preferences.value("geometry", QByteArray()))):
            self.resize(self.screen().availableSize().boundedTo(QSize(1366, 860)) * 0.96)

    @property
    def project(self) -> "Project | None":
        return self.workspace.session.project if self.workspace else None

    @cached_property
    def queue(self) -> "BatchWindow":
        self.waiter.await_engine()
        from covey.app.study.queue import BatchWindow

        queue = BatchWindow(self, lambda: self.project)
        queue.project_chosen.connect(self.open)
        return queue

    def open(self, source: "Source", afresh: bool = False, video_at: Sequence[Path] = ()) -> None:
        """Open a video, an image folder or a project. If that fails, what is open stays so."""
        self.waiter.await_engine()
        from covey.app.video_dialogs import ask_where_video_is
        from covey.core.project.locating import create_another, open_or_create
        from covey.core.video import files_of

        current, paths = self.project, [path.resolve() for path in files_of(source)]
        is_open = current and paths in ([current.path.resolve()], current.footage.paths)
        if is_open and not afresh:
            return
        find = create_another if afresh else partial(open_or_create, besides=current)
        try:
            with ExitStack() as on_failure:
                project = self.waiter.run(f"Opening {paths[0].name}…", partial(find, source))
                on_failure.enter_context(project)
                if video_at:
                    project.footage.relocate(video_at)
                if self.waiter.is_closed:
                    return
                self._show(project)
                on_failure.pop_all()
            self._recent.add(Path(source) if isinstance(source, Path | str) else project.path)
        except VideoNotFoundError as error:
            retry = partial(self.open, project.path, False)
            ask_where_video_is(self, str(error), project.path, retry)
        except (CoveyError, OSError) as error:
            dialogs.tell(self, str(error))
        except CancelledError:
            pass

    def _show(self, project: "Project") -> None:
        from covey.app.bindings import Bindings
        from covey.app.model.session import Session
        from covey.app.workspace import Workspace

        session = Session(
            project, lambda: self._network.obtain(project.settings.proposals == "network")
        )
        self.close_project()
        session.failed.connect(self._tracking_failed)
        self.workspace = Workspace(session, self.commands, self._preferences)
        self._bindings = Bindings(self.workspace, self.commands)
        self._pages.setCurrentIndex(self._pages.addWidget(self.workspace))
        self.workspace.view.setFocus()
        more = len(project.footage.paths) - 1
        self.setWindowTitle(f"{project.video_path.name}{f' and {more} more' * (more > 0)} – Covey")

    def open_demo(self) -> None:
        self.waiter.await_engine()
        from covey.core.demo import write_demo

        def draw(progress: Progress) -> Path:
            video = write_demo(user_data_path("Covey") / "demo")
            progress(1)
            return video

        with suppress(CancelledError):
            self.open(self.waiter.run("Drawing the demo scene…", draw))

    def close_project(self) -> None:
        if self.workspace:
            self._network.abandon()
            self._bindings.release()
            self.workspace.release()
            self._pages.removeWidget(self.workspace)
            self.workspace.deleteLater()
        self.workspace = None
        self.setWindowTitle("Covey")
        for action in self.commands.all:
            action.setEnabled(action in self.commands.always)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._preferences.setValue("geometry", self.saveGeometry())
        self.hide()
        for dialog in self.findChildren(JobDialog):
            dialog.abandon()
        if "queue" in vars(self):
            self.queue.release()
        self.waiter.close()
        self.close_project()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self._open_chosen(
            [Path(u.toLocalFile()) for u in event.mimeData().urls() if u.isLocalFile()]
        )

    def _start_afresh(self) -> None:
        if self.project:
            self.open(self.project.footage.paths, afresh=True)

    def _ask_what_to_open(self, folder: bool) -> None:
        dialogs.ask_what_to_open(self, self._recent.folder, folder, self._open_chosen)

    def _open_chosen(self, paths: list[Path]) -> None:
        if len(paths) == 1:
            self.open(paths[0])
            return
        self.waiter.await_engine()
        from covey.app.video_dialogs import ask_order

        ask_order(self, paths, self.open)

    def _ask_capture_rate(self) -> None:
        from covey.app.video_dialogs import ask_capture_rate

        if project := self.project:

            def apply(fps: float | None) -> None:
                if fps != project.footage.capture_fps:
                    project.footage.capture_fps = fps
                    again = project.footage.paths if project.is_blank else project.path
                    self.close_project()  # every reader and the tracker take the rate as they open
                    self.open(again)

            ask_capture_rate(self, project.footage, apply)

    def _ask_what_to_export(self, format: str) -> None:
        from covey.app.transfer.export_dialog import ExportDialog

        if self.workspace:
            dialog = ExportDialog(self, self.workspace.session.project)
            dialog.choose(format)
            dialog.exported.connect(self.workspace.session.reported)
            dialog.open()

    def _ask_what_to_import(self) -> None:
        self.waiter.await_engine()
        from covey.app.transfer.import_dialog import ImportDialog

        paths = self.project.footage.paths if self.project else []
        dialog = ImportDialog(self, paths[0].parent if paths else self._recent.folder, paths)
        dialog.starting.connect(self._give_up_blank_project)
        dialog.imported.connect(self._open_imported)
        dialog.open()

    def _give_up_blank_project(self) -> None:
        """So that the import gets its name, and is what opens with the video from then on."""
        if self.project and self.project.is_blank:
            self.close_project()

    def _open_imported(self, project: Path, notes: str) -> None:
        self.open(project)
        if notes:
            dialogs.tell(self, "The tracks are imported.", notes, is_fault=False)

    def _tracking_failed(self, message: str) -> None:
        dialogs.tell(
            self,
            message,
            "Tracking has stopped. Your corrections and the frames tracked so far are saved.",
        )
