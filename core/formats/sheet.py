"""Reading a table of text as programs write it, and as spreadsheets save it again."""

import _csv
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import TextIO

import numpy as np

from covey.core.formats.found import Source

SEPARATORS = ";\t,| "  # those that a number cannot hold come first
HEAD_CHARACTERS, HEAD_ROWS = 65_536, 200
BLOCK_ROWS = 500  # small blocks stay in the processor's cache, and out of the collector's way
BLANKS = {"", "na", "n/a", "#n/a", "null", "none"}
_THOUSANDS = re.compile(r"\s*[1-9][.,]\d{3}\s*")


def is_number(cell: str) -> bool:
    with suppress(ValueError):
        return bool(np.isfinite(float(cell.replace(",", "."))))
    return False


@dataclass(frozen=True)
class Start:
    """Where a table begins, below any title and right of any empty columns."""

    separator: str
    row: int
    column: int
    cells: list[str]


def find_start(source: Source, begins: Callable[[list[str]], bool]) -> Start | None:
    """The earliest row that, with one of the separators, is what a table `begins` with."""
    with _open(source) as file:
        head = file.read(HEAD_CHARACTERS).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for row, line in enumerate(head[:HEAD_ROWS]):
        for separator in SEPARATORS:
            cells = [cell.strip() for cell in next(_reader([line], separator))]
            column = next((place for place, cell in enumerate(cells) if cell), 0)
            if begins(cells[column:]):
                return Start(separator, row, column, cells[column:])
    return None


@dataclass
class Block:
    """Some rows of a table, none of them empty."""

    source: Source
    start: Start
    columns: Sequence[Sequence[str]]
    lines: np.ndarray

    def texts(self, column: int | None) -> Sequence[str]:
        """A column's cells, which are empty if the table lacks it."""
        if column is None or column >= len(self.columns):
            return [""] * len(self.lines)
        return self.columns[column]

    def numbers(self, column: int | None, what: str) -> np.ndarray:
        """A column's numbers, with NaN for the cells that are empty."""
        cells = self.texts(column)
        if not any(cells):
            return np.full(len(cells), np.nan)
        joined = "\n".join(cells)
        if "," in joined or self.start.separator == ";":
            self._refuse_thousands(cells, joined, what)
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            values = np.array(cells, float)
        except ValueError:
            values = np.array([_number_or_inf(cell) for cell in cells])
        self.refuse(np.isinf(values), column, f"a number for {what}")
        return values

    def whole_numbers(self, column: int, what: str) -> np.ndarray:
        values = self.numbers(column, what)
        self.refuse(values % 1 != 0, column, f"a whole number for {what}")
        return values

    def refuse(self, wrong: np.ndarray, column: int | None, wanted: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            cell = self.texts(column)[row].strip()[:40]
            has = repr(cell) if cell else "nothing"
            raise self.source.fault(f"has {has} where it needs {wanted}", self.lines[row])

    def _refuse_thousands(self, cells: Sequence[str], joined: str, what: str) -> None:
        """Among 980 and 995, the cell 1,010 is no fraction, but nothing proves it a thousand."""
        marked = (cell for cell in cells if "," in cell or "." in cell)
        is_mixed = "," in joined and "." in joined
        if not is_mixed and not all(map(_THOUSANDS.fullmatch, marked)):
            return
        if is_mixed or any(cell.strip().isdigit() for cell in cells):
            for cell, line in zip(cells, self.lines, strict=True):
                if _THOUSANDS.fullmatch(cell):
                    raise self.source.fault(
                        f"has {cell!r} for {what}, which may be a fraction or over a thousand; "
                        "save it without thousands separators",
                        line,
                    )


def _number_or_inf(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan if cell.strip().lower() in BLANKS else np.inf


def blocks(source: Source, start: Start, has_header: bool, most_cells: int) -> Iterator[Block]:
    """The table's rows. One with too many cells has had a name or a number cut in two."""
    size, count = max(source.path.stat().st_size, 1), 0
    with _open(source) as file:
        above = len(list(islice(file, start.row + has_header)))
        reader = _reader(file, start.separator)
        while True:
            before = above + reader.line_num
            try:
                rows = list(islice(reader, BLOCK_ROWS))
            except csv.Error:
                problem = "has a cell that never ends; a quotation mark may be missing above it"
                raise source.fault(problem, above + reader.line_num) from None
            if not rows:
                return
            source.report(file.buffer.tell() / size)
            source.check_box_count(count := count + len(rows))
            lines = _line_numbers(source, start, rows, before, above + reader.line_num)
            block = _block(source, start, rows, lines, start.column + most_cells)
            if len(block.lines):
                yield block


def _line_numbers(
    source: Source, start: Start, rows: list[list[str]], before: int, last: int
) -> np.ndarray:
    lines = np.arange(before + 1, before + 1 + len(rows), dtype=np.int32)
    if lines[-1] != last:
        breaks = np.array([len(re.findall("\r\n?|\n", "".join(row))) for row in rows])
        lines[1:] += breaks.cumsum()[:-1]
        for place in np.flatnonzero(breaks):
            # An open quotation mark would silently swallow the rows below it.
            swallowed = "".join(rows[place]).count(start.separator) >= len(start.cells) - 1
            if swallowed or len(rows[place]) < len(start.cells):
                raise source.fault("has a quotation mark that is not closed", lines[place])
    return lines


def _block(
    source: Source, start: Start, rows: list[list[str]], lines: np.ndarray, width: int
) -> Block:
    if max(map(len, rows)) > width:
        for row, line in zip(rows, lines, strict=True):
            if "".join(row[width:]).strip():
                raise source.fault("has too many cells; quote any that holds a separator", line)
            del row[width:]
    if not all(row and row[0].strip() for row in rows):
        filled = [place for place, row in enumerate(rows) if "".join(row).strip()]
        rows, lines = [rows[place] for place in filled], lines[filled]
    return Block(source, start, list(zip_longest(*rows, fillvalue=""))[start.column :], lines)


def _open(source: Source) -> TextIO:
    return source.path.open(encoding="utf-8-sig", errors="replace", newline="")


def _reader(lines: Iterable[str], separator: str) -> "_csv.Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
