"""The licences of everything in a bundle, gathered from the packages that it was made of."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from importlib.metadata import distributions, version
from pathlib import Path

NOT_SHIPPED = {
    "altgraph",
    "covey",
    "hf-xet",
    "highspy",
    "osqp",
    "pip",
    "scs",
    "setuptools",
    "uv",
}
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|thirdpartynotices)(?!.*\.pyc?$)", re.I)
# Neither Qt's wheel nor PyAV's holds the licence that it comes under, but other wheels do.
MUST_HOLD = (
    r"GNU GENERAL PUBLIC LICENSE\s+Version 3",
    r"GNU LESSER GENERAL PUBLIC LICENSE\s+Version 3",
)


def notices(bundle: Path) -> str:
    preface = (Path(__file__).parent / "notices.txt").read_text("utf-8")
    sections = [preface.format(qt=version("PySide6-Essentials"), av=version("av"))]
    for title, files in (*_python(), *_packages(), *_system_libraries(bundle)):
        texts = dict.fromkeys(file.read_text("utf-8", "replace").strip() for file in files)
        sections.append("\n\n".join(["=" * 100, title, *texts]))
    whole = "\n\n".join(sections) + "\n"
    for heading in MUST_HOLD:
        if not re.search(heading, whole):
            sys.exit(f"The notices lack the text of a licence: {heading}")
    return whole


def _python() -> Iterator[tuple[str, list[Path]]]:
    places = (
        Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix)
    )
    yield f"Python {sys.version.split()[0]}", [next(place for place in places if place.exists())]


def _packages() -> Iterator[tuple[str, list[Path]]]:
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        if package.name.lower() not in NOT_SHIPPED:
            facts = package.metadata.json
            licence = str(facts.get("license_expression") or facts.get("license", ""))
            files = [Path(f.locate()) for f in package.files or () if LICENCE_FILE.match(f.name)]
            yield f"{package.name} {package.version}  {licence * (len(licence) < 100)}", files


def _system_libraries(bundle: Path) -> Iterator[tuple[str, list[Path]]]:
    """Those that PyInstaller took from a Debian or Ubuntu that it ran on."""
    if shutil.which("dpkg-query"):
        names = [f"*/{file.name}" for file in bundle.glob("*/lib*.so*") if not file.is_symlink()]
        owners = subprocess.run(["dpkg-query", "--search", *names], capture_output=True, text=True)
        for package in sorted({line.partition(":")[0] for line in owners.stdout.splitlines()}):
            yield package, list(Path("/usr/share/doc", package).glob("copyright"))
