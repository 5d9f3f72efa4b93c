"""A CSV table with one row per animal and frame. Frames and pixels count from 0."""

import re
from pathlib import Path

import numpy as np

from covey.core import cells
from covey.core.boxes import boxes_around
from covey.core.formats.found import Found, Identities, Source, whole_frames
from covey.core.formats.selection import Selection, create_text, encoding_for, lines, looked_up
from covey.core.formats.sheet import Block, Start, blocks, find_start
from covey.core.project import Origin
from covey.core.project.rows import make_rows

HEADER = (
    "frame,time_s,id,name,label,x_px,y_px,width_px,height_px,centroid_x_px,centroid_y_px,"
    "heading_deg,confidence,origin,verified,hidden\n"
)
LINE = "%s,%s,%.2f,%.2f,%.2f,%.2f,%.2f,%.2f,%s,%.3f,%s\n"

# Headings that are read, without their case, spaces and punctuation. The best comes first.
HEADINGS = {
    "frame": "frame frameindex frameidx framenumber frameno framenum frameid",
    "id": "trackid trackerid animalid objectid id track animal identity individual",
    "name": "name animalname",
    "label": "label species classname class category",
    "x": "xpx left bbleft bboxleft xmin x1 xtl bboxx x",
    "y": "ypx top bbtop bboxtop ymin y1 ytl bboxy y",
    "width": "widthpx width bbwidth bboxwidth bboxw w",
    "height": "heightpx height bbheight bboxheight bboxh h",
    "right": "right xmax x2 xbr",
    "bottom": "bottom ymax y2 ybr",
    "centre_x": "centroidxpx centroidx centrex centerx xcentre xcenter cx xc",
    "centre_y": "centroidypx centroidy centrey centery ycentre ycenter cy yc",
    "heading": "headingdeg",
    "confidence": "confidence conf score",
    "origin": "origin",
    "hidden": "hidden occluded",
}
# In order of preference: a corner and a size, two corners, or the centre and a size.
BOX_COLUMNS = (
    ("x", "y", "width", "height"),
    ("x", "y", "right", "bottom"),
    ("centre_x", "centre_y", "width", "height"),
)
FLAGS = {"": False, "0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def write(chosen: Selection, path: Path) -> None:
    """Unknown values are left blank, such as the times of an image folder."""
    project = chosen.project
    animals = {
        animal: f"{animal},{cells.quoted(naming.name)},{cells.quoted(naming.label)}"
        for animal, naming in chosen.names.items()
    }
    # Text that repeats is made once, which halves the time.
    headings = {tenths: f"{tenths / 10:.1f}" for tenths in range(3600)} | {-1: ""}
    endings = {
        4 * origin + 2 * verified + hidden: f"{origin.name.lower()},{verified},{hidden}"
        for origin in Origin
        for verified, hidden in np.ndindex(2, 2)
    }
    with create_text(path, encoding_for(project)) as file:
        file.write(HEADER)
        for rows in chosen.chunks():
            moments = {
                frame: f"{frame},{project.times_s[frame]:.6f}" if project.has_clock else f"{frame},"
                for frame in np.unique(rows["frame"]).tolist()
            }
            tenths = np.nan_to_num((rows["heading"] * 10).round() % 3600, nan=-1).astype(int)
            text = lines(
                LINE,
                looked_up(moments, rows["frame"]),
                looked_up(animals, rows["animal"]),
                rows["box"],
                rows["centroid"],
                looked_up(headings, tenths),
                rows["confidence"],
                looked_up(endings, 4 * rows["origin"] + 2 * rows["verified"] + rows["hidden"]),
            )
            file.write(text)


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


def _places(headings: list[str]) -> dict[str, int]:
    spelt = [plain(heading) for heading in headings]
    return {
        column: spelt.index(found)
        for column, known in HEADINGS.items()
        if (found := next((heading for heading in known.split() if heading in spelt), None))
    }


def find_header(source: Source) -> Start | None:
    """The header with a whole box or else, so that the fault can be named, the nearest thing."""

    def is_whole(headings: list[str]) -> bool:
        places = _places(headings).keys()
        return any(places >= {"frame", *columns} for columns in BOX_COLUMNS)

    return find_start(source, is_whole) or find_start(source, lambda row: len(_places(row)) > 2)


def read(source: Source, header: Start) -> Found:
    places, spelt = _places(header.cells), [plain(heading) for heading in header.cells]
    box = next((columns for columns in BOX_COLUMNS if places.keys() >= set(columns)), None)
    if box is None or "frame" not in places:
        lacking = ", ".join(c for c in ("frame", *(box or BOX_COLUMNS[0])) if c not in places)
        raise source.fault(f"has no column for: {lacking}", header.row + 1)
    for place in places.values():
        if spelt.count(spelt[place]) > 1:
            raise source.fault(f"has two columns called {header.cells[place]}", header.row + 1)
    found = Found(Identities(source))
    parts = [
        _read_block(block, places, box, found.identities)
        for block in blocks(source, header, has_header=True, most_cells=len(header.cells))
    ]
    if parts:
        found.rows, found.lines = (np.concatenate(pieces) for pieces in zip(*parts, strict=True))
    rivals = [
        n for n, word in enumerate(spelt) if word in HEADINGS["id"].split() and n != places["id"]
    ]
    if rivals and len(np.unique(found.rows["animal"])) == len(found.rows) > 2:
        raise source.fault(
            f"has a different {header.cells[places['id']]} on every row; if that only numbers the "
            f"rows, delete that column, so that {header.cells[rivals[0]]} is read instead"
        )
    found.is_square = is_coveys = "xpx" in spelt
    is_known = is_coveys and source.first_frame is None
    found.first_frame = 0 if is_known else source.counts_from(found.rows["frame"])
    found.rows["frame"] -= found.first_frame
    return found


def _read_block(
    block: Block, places: dict[str, int], box: tuple[str, ...], identities: Identities
) -> tuple[np.ndarray, np.ndarray]:
    def numbers(*columns: str) -> np.ndarray:
        return np.column_stack([block.numbers(places.get(name), name) for name in columns])

    frames, boxes = block.whole_numbers(places["frame"], "the frame"), numbers(*box)
    is_absent = np.isnan(boxes).all(axis=1)  # some tools give an unseen animal an empty row
    for column, is_blank in zip(box, np.isnan(boxes).T, strict=True):
        block.refuse(is_blank & ~is_absent, places[column], f"a number for {column}")
    if "right" in box:
        boxes[:, 2:] -= boxes[:, :2]
    elif "centre_x" in box:
        boxes = boxes_around(boxes[:, :2], boxes[:, 2:])
    rows = make_rows(
        whole_frames(frames), _codes(block, places, identities), boxes, Origin.IMPORTED
    )
    centroids = numbers("centre_x", "centre_y")
    # One that lies outside its box was left behind when the box was edited.
    belongs = (np.abs(centroids - rows["centroid"]) <= boxes[:, 2:] / 2).all(1, keepdims=True)
    rows["centroid"] = np.where(belongs, centroids, rows["centroid"])
    rows["heading"] = numbers("heading")[:, 0] % 360
    rows["confidence"] = numbers("confidence")[:, 0]

    origins, hidden = block.texts(places.get("origin")), block.texts(places.get("hidden"))
    if guesses := {cell for cell in set(origins) if plain(cell) == "interpolated"}:
        rows["origin"][[cell in guesses for cell in origins]] = Origin.INTERPOLATED
    flags = {cell: FLAGS.get(re.sub(r"[.,]0+$", "", cell.strip().lower())) for cell in set(hidden)}
    if set(flags.values()) != {False}:
        block.refuse(np.array([flags[cell] is None for cell in hidden]), places["hidden"], "0 or 1")
        rows["hidden"] = [flags[cell] for cell in hidden]
    return rows[~is_absent], block.lines[~is_absent]


def _codes(block: Block, places: dict[str, int], identities: Identities) -> list[int]:
    ids = block.texts(places.get("id", places.get("name")))
    names, labels = block.texts(places.get("name")), block.texts(places.get("label"))
    for texts in dict.fromkeys(zip(ids, names, labels, strict=True)):
        if "\ufffd" in "".join(texts):
            line = block.lines[list(zip(ids, names, labels, strict=True)).index(texts)]
            raise block.source.fault("has letters that are not UTF-8; save it as CSV UTF-8", line)
        if texts[1] or texts[2]:
            identities.describe(identities[texts[0]], *map(cells.unguarded, texts[1:]))
    return [identities[cell] for cell in ids]
