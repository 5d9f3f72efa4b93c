"""Users' text in CSV cells, which a spreadsheet must show and never run."""

import re

# Text that already starts with apostrophes gets one more, so that the guard can be taken off.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_SEPARATORS = re.compile(r'[",;\t\r\n]')


def guarded(text: str) -> str:
    """The text for a `csv.writer`, behind an apostrophe if it would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    """The inverse of `guarded`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def quoted(text: str) -> str:
    """The text guarded, and ready to stand between commas."""
    text = guarded(text)
    return '"{}"'.format(text.replace('"', '""')) if _SEPARATORS.search(text) else text
