"""A scene that Covey draws itself, with known truth."""

from pathlib import Path

from covey.core.demo.scene import DemoScene
from covey.core.formats.mot import write_mot_truth
from covey.core.video.writing import write_video

__all__ = ["DemoScene", "write_demo"]

TRUTH_NAME = "gt.txt"


def write_demo(folder: Path, scene: DemoScene | None = None) -> Path:
    """Put the video and its truth in a folder, unless they are there. Gives the video's path."""
    scene, video = scene or DemoScene(), folder / "beetles.mp4"
    if not video.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / TRUTH_NAME).open("w", encoding="utf-8", newline="") as file:
            write_mot_truth(scene.truth(), file)
        partial = video.with_suffix(".part.mp4")
        write_video(partial, map(scene.picture, range(scene.frames)), scene.fps)
        partial.replace(video)
    return video
