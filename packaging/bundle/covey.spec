# PyInstaller's recipe, which make.py runs. One folder, so that Qt's libraries stay replaceable.
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

icon = None if sys.platform == "linux" else str(Path(workpath).parent / "covey.png")
# Of CVXPY's solvers Covey uses only Clarabel, and it downloads without Xet.
unused = ["scs", "osqp", "highspy", "qdldl", "hf_xet", "tkinter", "readline", "setuptools"]
found = Analysis(
    ["entry.py"],
    datas=collect_data_files("covey.resources") + copy_metadata("covey"),
    hiddenimports=[
        *(name for part in ("app", "core", "resources") for name in collect_submodules(f"covey.{part}")),
        *collect_submodules("cvxpy", lambda name: ".tests" not in name, on_error="ignore"),
        "clarabel",
    ],
    excludes=unused,
)
modules = PYZ(found.pure)
# Only on Linux can one program both open without a terminal and print to one.
programs = {"covey": True} if sys.platform == "linux" else {"Covey": False, "covey-cli": True}
folder = COLLECT(
    *(
        EXE(modules, found.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
        for name, console in programs.items()
    ),
    found.binaries,
    found.datas,
    name="Covey",
)
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="Covey.app",
        icon=icon,
        version=version("covey"),
        info_plist={"CFBundleExecutable": "Covey", "LSBackgroundOnly": False},
    )
