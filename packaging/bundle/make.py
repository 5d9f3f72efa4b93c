"""Build the bundle for this system. `packaging/run.py bundle` calls it with two folders."""

import platform
import shutil
import sys
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import PyInstaller.__main__
from notices import notices
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(__file__).resolve().parent
ICON_PX = 512


def draw_icon(path: Path) -> None:
    reader = QImageReader(str(files("covey.resources") / "icon.svg"))
    reader.setScaledSize(QSize(ICON_PX, ICON_PX))
    if not reader.read().save(str(path)):
        sys.exit(f"The icon could not be drawn: {reader.errorString()}")


def main(work: Path, out: Path) -> None:
    draw_icon(icon := work / "covey.png")
    places = ["--workpath", str(work), "--distpath", str(out)]
    PyInstaller.__main__.run([str(HERE / "covey.spec"), *places, "--noconfirm", "--log-level=WARN"])
    folder = out / "Covey"
    if sys.platform == "darwin":
        shutil.rmtree(folder)
        folder.mkdir()
        (out / "Covey.app").rename(folder / "Covey.app")
    elif sys.platform == "linux":
        for extra in (icon, HERE / "covey.desktop", HERE / "add-to-menu.sh"):
            shutil.copy(extra, folder)
    shutil.copy(HERE.parents[1] / "LICENSE", folder / "LICENSE.txt")
    (folder / "THIRD-PARTY-NOTICES.txt").write_text(notices(folder), "utf-8")
    name = f"Covey-{version('covey')}-{platform.system()}-{platform.machine()}"
    kind = "zip" if sys.platform == "win32" else "gztar"
    print(shutil.make_archive(str(out / name), kind, out, folder.name))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
