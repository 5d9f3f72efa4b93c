"""A damaged file is refused in a sentence or gives a sound project. COVEY_FUZZ sets the rounds."""

import os
import re
from random import Random

import numpy as np
import pytest

from covey.core.errors import CoveyError

ROUNDS = int(os.environ.get("COVEY_FUZZ", "60"))
PIECES = [
    *(bytes([character]) for character in b"\"',;\t\n\r<>/{}[]:-.&\0\xff 0"),
    *b"nan inf -1 1e999 1e308 -1e308 99999999999999999999 0.5 null true [] {} 1_0 &#0;".split(),
    *(b'""', b"\\ud800", "²".encode(), "٣".encode(), b"9" * 5000, b"<track>", b"</track>"),
]


def damaged(data, random):
    for _ in range(random.choice([1, 1, 2, 5])):
        words = list(re.finditer(rb'[-\w.]+|"[^"]*"|$', data))
        start, stop = random.choice(words).span()
        lines = data.splitlines(keepends=True) or [b""]
        line = random.randrange(len(lines))
        data = random.choice(
            [
                *[data[:start] + random.choice(PIECES) + data[stop:]] * 4,
                data[:start] + random.choice(PIECES) + data[start:],
                data[:start] + random.choice(words)[0] + data[stop:],
                data[:start] + data[stop + random.randrange(40) :],
                data[:start],
                b"".join([*lines[:line], random.choice(lines), *lines[line:]]),
                b"".join(lines[:line] + lines[line + 1 :]),
            ]
        )
    return data


@pytest.mark.parametrize("format", ["csv", "mot", "mot-truth", "cvat", "coco"])
def test_damaged_files(exported, imported, format):
    out, random, refused = exported(format, "out"), Random(format), 0
    clean = (out / "gt/gt.txt" if out.is_dir() else out).read_bytes()
    for _ in range(ROUNDS):
        try:
            rows, names, _ = imported(damaged(clean, random))
        except CoveyError as error:
            assert "\n" not in str(error)
            refused += 1
            continue
        assert len(rows) and rows["animal"].min() > 0
        assert 0 <= rows["frame"].min() <= rows["frame"].max() < 120
        assert np.isfinite(rows["box"]).all() and (rows["box"][:, 2:] >= 0).all()
        assert ((rows["confidence"] >= 0) & (rows["confidence"] <= 1)).all()
        assert names.keys() <= set(rows["animal"].tolist())
    assert 0 < refused < ROUNDS
