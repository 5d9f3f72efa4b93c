"""Writing CVAT for video 1.1: XML with one element for each track."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from covey.core.colours import animal_rgb
from covey.core.formats.selection import Selection, create_text, lines

ID_ATTRIBUTE, NAME_ATTRIBUTE = "covey_id", "name"  # CVAT numbers imported tracks afresh
# CVAT discards every box that is not a keyframe.
BOX = (
    '    <box frame="%d" keyframe="1" outside="%d" occluded="%d" '
    'xtl="%.2f" ytl="%.2f" xbr="%.2f" ybr="%.2f" z_order="0">'
)
SPOOLED = np.dtype([("frame", np.int32), ("hidden", np.bool_), ("box", np.float64, 4)])
SPOOLING_SHARE = 0.2
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def write(chosen: Selection, path: Path) -> None:
    with create_text(path) as file:
        file.write(_head(chosen))
        done, total = 0, chosen.box_count
        for animal, pieces in _by_animal(chosen, path.parent):
            label = _xml(chosen.labels[chosen.classes[animal]])
            facts = {ID_ATTRIBUTE: str(animal), NAME_ATTRIBUTE: chosen.names[animal].name}
            attributes = "".join(
                f'<attribute name="{key}">{_xml(text)}</attribute>'
                for key, text in facts.items()
                if text
            )
            line = f"{BOX}{attributes.replace('%', '%%')}</box>\n"
            file.write(f'  <track id="{animal}" label="{label}" source="auto">\n')
            for boxes, next_frame in pieces:
                file.write(_boxes(line, boxes, next_frame))
                done += len(boxes)
                chosen.report(SPOOLING_SHARE + (1 - SPOOLING_SHARE) * done / max(total, done))
            file.write("  </track>\n")
        file.write("</annotations>\n")


def _boxes(line: str, boxes: np.ndarray, next_frame: int) -> str:
    """CVAT would carry a box on through a gap, so each gap starts with one that is `outside`."""
    before_gap = np.diff(boxes["frame"], append=next_frame) > 1
    boxes = np.repeat(boxes, 1 + before_gap)
    outside = np.diff(boxes["frame"], prepend=-1) == 0
    top_left, size = boxes["box"][:, :2], boxes["box"][:, 2:]
    return lines(
        line, boxes["frame"] + outside, outside, boxes["hidden"], top_left, top_left + size
    )


def _by_animal(
    chosen: Selection, scratch: Path
) -> Iterator[tuple[int, Iterator[tuple[np.ndarray, int]]]]:
    """Each animal's boxes in pieces, with the frame on which the next piece starts.

    They come by frame, so they are sorted on disk to keep memory flat.
    """
    places: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    with TemporaryFile(dir=scratch) as spool:
        for rows in chosen.chunks(SPOOLING_SHARE):
            rows = rows[np.argsort(rows["animal"], kind="stable")]
            animals, starts = np.unique(rows["animal"], return_index=True)
            packed = rows[["frame", "hidden", "box"]].astype(SPOOLED)
            for animal, piece in zip(animals.tolist(), np.split(packed, starts[1:]), strict=True):
                places[animal].append((int(piece["frame"][0]), spool.tell(), piece.nbytes))
                spool.write(piece.tobytes())

        def pieces(animal: int) -> Iterator[tuple[np.ndarray, int]]:
            following = [*(frame for frame, _, _ in places[animal][1:]), chosen.project.frame_count]
            for (_, offset, size), next_frame in zip(places[animal], following, strict=True):
                spool.seek(offset)
                yield np.frombuffer(spool.read(size), SPOOLED), next_frame

        for animal in sorted(places):
            yield animal, pieces(animal)


def _head(chosen: Selection) -> str:
    project = chosen.project
    attributes = "".join(
        f"<attribute><name>{name}</name><mutable>False</mutable><input_type>text</input_type>"
        "<default_value></default_value><values></values></attribute>"
        for name in (ID_ATTRIBUTE, NAME_ATTRIBUTE)
    )
    labels = "\n".join(
        f"        <label><name>{_xml(label)}</name><color>#{bytes(animal_rgb(number)).hex()}"
        f"</color><type>rectangle</type><attributes>{attributes}</attributes></label>"
        for number, label in enumerate(chosen.labels)
    )
    width, height = chosen.size_wh
    return f"""<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <name>{_xml(project.video_path.name)}</name>
      <size>{project.frame_count}</size>
      <mode>interpolation</mode>
      <start_frame>0</start_frame>
      <stop_frame>{project.frame_count - 1}</stop_frame>
      <labels>
{labels}
      </labels>
      <original_size><width>{width}</width><height>{height}</height></original_size>
    </task>
  </meta>
"""


def _xml(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))
