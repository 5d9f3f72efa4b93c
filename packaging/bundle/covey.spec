# PyInstaller's recipe, which make.py runs. One folder, so that Qt's libraries stay replaceable.
import sys
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

icon = None if sys.platform == "linux" else str(Path(workpath).parent / "covey.png")
# Of CVXPY's solvers Covey uses only Clarabel, and it downloads without Xet.
unused = ["scs", "osqp", "highspy", "hf_xet", "tkinter", "readline", "setuptools"]
# numba keys its cache by a function's file, which in PyInstaller's archive is a relative path.
source = Path(files("covey.core")).parent
with_kernels = [
    ".".join(["covey", *path.relative_to(source).with_suffix("").parts])
    for path in source.rglob("*.py")
    if "cache=True" in path.read_text("utf-8")
]
found = Analysis(
    ["entry.py"],
    datas=collect_data_files("covey.resources") + copy_metadata("covey"),
    hiddenimports=[
        *(name for part in ("app", "core", "resources") for name in collect_submodules(f"covey.{part}")),
        *collect_submodules("cvxpy", lambda name: ".tests" not in name, on_error="ignore"),
        "clarabel",
    ],
    excludes=unused,
    module_collection_mode=dict.fromkeys(with_kernels, "py"),
)
# Every Linux has these, and older copies would clash with its other libraries.
the_systems = ("libgcc_s.so", "libmvec.so", "libqgtk3.so", "libstdc++.so")
binaries = [each for each in found.binaries if not Path(each[0]).name.startswith(the_systems)]
modules = PYZ(found.pure)
# Only on Linux can one program both open without a terminal and print to one.
programs = {"covey": True} if sys.platform == "linux" else {"Covey": False, "covey-cli": True}
folder = COLLECT(
    *(
        EXE(modules, found.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
        for name, console in programs.items()
    ),
    binaries,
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
