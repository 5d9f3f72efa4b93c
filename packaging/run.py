"""Install Covey into `.venv` if need be, then run it. It needs nothing but Python.

python packaging/run.py demo     or any other arguments of the `covey` command
python packaging/run.py test     the tests; further arguments go to pytest
python packaging/run.py lint     ruff, mypy and the import rules
python packaging/run.py add ...  optional parts: sleap, cluster, or readers for the tests
python packaging/run.py bundle   a desktop bundle that needs no Python, in dist/
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
DATUMARO = ENVIRONMENT / "datumaro"  # an environment of its own, for it needs an older OpenCV
BUNDLING = ROOT / "build/bundle"
PIP_INSTALL = "-m", "pip", "install", "--quiet", "--prefer-binary"
OPTIONAL, FOR_CHECKS = ("sleap", "cluster", "readers"), ("test", "lint", "readers")
PINS, QT_PACKAGES = ROOT / "packaging/constraints.txt", ROOT / "resources/debian-packages.txt"


def status_of(*words: object) -> int:
    return subprocess.call([str(word) for word in words], cwd=ROOT)


def call(*words: object) -> None:
    if status := status_of(*words):
        sys.exit(status)


def create(environment: Path) -> Path:
    """Make an environment unless a whole one is there, and give its Python."""
    programs = environment / PROGRAMS.name
    if not shutil.which("pip", path=programs):
        if not find_spec("ensurepip"):
            sys.exit("This Python cannot make environments; run: sudo apt install python3-venv")
        venv.create(environment, symlinks=os.name != "nt", with_pip=True)
    return programs / "python"


def pinned(name: str) -> str:
    return next(line for line in PINS.read_text().split() if line.startswith(f"{name}=="))


def quick_installer(python: Path) -> tuple[object, ...]:
    """A command that lacks only the target's Python. The checks' many packages take pip minutes."""
    call(python, *PIP_INSTALL, pinned("uv"))
    return python, "-m", "uv", "pip", "install", "--quiet", "--python"


def install(extra: str) -> None:
    """Install once for each state of the files that say what is needed."""
    needs = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + PINS.read_bytes()).hexdigest()
    receipt = ENVIRONMENT / f"installed-{extra}-{needs[:12]}"
    if receipt.exists():
        return
    print("Installing Covey. This takes a few minutes, the first time only.", flush=True)
    python, extras = create(ENVIRONMENT), extra.split(",")
    covey = "-e", f".[{extra}]" if extra else "."
    if set(extras) & set(FOR_CHECKS):
        add = quick_installer(python)
        call(*add, python, "-c", PINS, *covey)
        if "test" in extras:  # its own requirements would bring a second, clashing OpenCV
            call(*add, python, "--no-deps", pinned("trackeval"))
        if "readers" in extras:
            call(*add, create(DATUMARO), pinned("datumaro"))
    elif status_of(python, *PIP_INSTALL, "-c", PINS, "--only-binary=:all:", *covey):
        print("The tested versions do not suit this computer; trying others.", flush=True)
        call(python, *PIP_INSTALL, *covey)
    install_qt_libraries()
    if extra != "lint":  # compiles the tracker, so that the first box does not wait for that
        call(python, "-m", "covey.core.demo.rehearsal")
    receipt.touch()


def install_qt_libraries() -> None:
    """Qt's wheel relies on system libraries that a minimal Debian or Ubuntu lacks."""
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.check_output(query, text=True).replace(",", " ").splitlines()
    present = {word for line in lines if line.startswith("installed") for word in line.split()}
    if missing := [name for name in QT_PACKAGES.read_text().split() if name not in present]:
        print("Installing the system libraries that the window needs:", *missing, flush=True)
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        fetch = ["install", "-qq", "--yes", "--no-install-recommends", *missing]
        # A user who may not do this can still track without the window.
        if not shutil.which(apt[0]) or status_of(*apt, "update", "-qq") or status_of(*apt, *fetch):
            print("That failed. For the window, ask an administrator to install them.")


def lint() -> None:
    # Type checkers cannot follow the package mapping, so they get a tree of links.
    tree = ROOT / "build/typing/covey"
    tree.mkdir(parents=True, exist_ok=True)
    (tree / "__init__.py").touch()
    for package in ("app", "core", "resources"):
        if not (tree / package).exists():
            (tree / package).symlink_to(Path("../../..", package))
    call(PROGRAMS / "ruff", "check")
    call(PROGRAMS / "ruff", "format", "--check")
    call(PROGRAMS / "mypy")
    call(PROGRAMS / "mypy", "packaging")
    call(PROGRAMS / "lint-imports")


def bundle() -> None:
    """From an ordinary install in an environment of its own, so that nothing else gets in."""
    python = create(BUNDLING / "environment")
    shutil.rmtree(ROOT / "build/lib", ignore_errors=True)  # setuptools would ship stale modules
    call(*quick_installer(python), python, "-c", PINS, "--reinstall-package=covey", ".[bundle]")
    install_qt_libraries()
    call(python, "packaging/bundle/make.py", BUNDLING, ROOT / "dist")


def main(words: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Covey needs Python 3.11 or later.")
    if words[:1] == ["add"]:
        if not words[1:] or not set(words[1:]) <= set(OPTIONAL):
            sys.exit(f"Name what to add: {', '.join(OPTIONAL)}.")
        install(",".join(sorted(words[1:])))
        return
    if words == ["bundle"]:
        bundle()
        return
    task = words[0] if words and words[0] in ("test", "lint") else ""
    install(task)
    if task == "test":
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each subprocess compiles all anew
        call(PROGRAMS / "pytest", *words[1:])
    elif task == "lint":
        lint()
    else:
        sys.exit(subprocess.call([str(PROGRAMS / "covey"), *words]))


if __name__ == "__main__":
    main(sys.argv[1:])
