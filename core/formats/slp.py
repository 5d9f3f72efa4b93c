"""SLEAP's labels file, through the optional sleap-io."""

from bisect import bisect_right
from pathlib import Path

import numpy as np

from covey.core.errors import CoveyError
from covey.core.formats.selection import Selection
from covey.core.video.folder import images_in

MOST_BOXES = 2_000_000  # sleap-io holds them all in memory
BUILDING_SHARE = 0.5
PIXEL_CENTRE = 0.5  # SLEAP counts from the middle of the first pixel, and Covey from its corner


def write(chosen: Selection, path: Path) -> None:
    """Each box comes with a one-point instance, as SLEAP and movement show only instances."""
    if chosen.box_count > MOST_BOXES:
        raise CoveyError(
            f"A SLEAP export holds up to {MOST_BOXES:,} boxes, and this has {chosen.box_count:,}; "
            "export only the verified frames, or choose DeepLabCut's format."
        )
    try:
        import sleap_io as sio
    except ImportError:
        raise CoveyError(
            "SLEAP export needs an optional part, which a desktop bundle lacks. "
            "In Covey's source folder, run: python3 packaging/run.py add sleap"
        ) from None
    videos, starts = [], [0]
    with chosen.project.open_video() as recording:
        for part in recording.parts:
            name: str | list[str] = str(part.path)
            facts: dict[str, object] = {"shape": (len(part), *chosen.size_wh[::-1], 3)}
            if part.path.is_dir():
                name = [*map(str, images_in(part.path))]
                facts |= {"filename": name[0], "filenames": name}
            videos.append(sio.Video(name, backend_metadata=facts, open_backend=False))
            starts.append(starts[-1] + len(part))
    skeleton = sio.Skeleton(["centroid"])
    tracks = {animal: sio.Track(name) for animal, name in chosen.unique_names.items()}
    frames = {}
    for rows in chosen.chunks(BUILDING_SHARE):
        rows["box"][:, :2] -= PIXEL_CENTRE
        rows["centroid"] -= PIXEL_CENTRE
        corners = np.hstack([rows["box"][:, :2], rows["box"][:, :2] + rows["box"][:, 2:]])
        points = np.column_stack([rows["centroid"], rows["confidence"]])
        facts = rows[["frame", "animal", "confidence", "verified", "hidden"]].tolist()
        for xyxy, point, fact in zip(corners.tolist(), points[:, None], facts, strict=True):
            frame, animal, score, verified, hidden = fact
            track, label = tracks[animal], chosen.names[animal].label or None
            if verified:
                instance = sio.Instance.from_numpy(point[:, :2], skeleton, track=track)
                box = sio.UserBoundingBox(*xyxy, track=track, category=label)
            else:
                instance = sio.PredictedInstance.from_numpy(
                    point, skeleton, score=score, track=track
                )
                box = sio.PredictedBoundingBox(*xyxy, track=track, category=label, score=score)
            instance.points["visible"] = not hidden
            if frame not in frames:
                file = bisect_right(starts, frame) - 1
                frames[frame] = sio.LabeledFrame(videos[file], frame - starts[file])
            frames[frame].instances.append(instance)
            frames[frame].bboxes.append(box)
    labels = sio.Labels(list(frames.values()), videos, [skeleton], list(tracks.values()))
    sio.save_slp(labels, str(path), verbose=False)
