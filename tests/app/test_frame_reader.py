import numpy as np
from cameras import encode, number_on

from covey.app.model.frame_reader import FrameReader
from covey.core.video import open_video


def test_the_last_frame_asked_for_is_the_last_delivered(qtbot, tmp_path):
    video = open_video(encode(tmp_path / "a.mp4", options={"g": "30"}, stamps=range(300)))
    reader, delivered, random = FrameReader(video), [], np.random.default_rng(0)
    reader.delivered.connect(lambda frame, picture: delivered.append((frame, number_on(picture))))
    frame = 150
    for _ in range(40):
        delivered.clear()
        for move in random.choice([-1, -1, -1, 1, 2, -97, 61], random.integers(1, 4)).tolist():
            reader.request(frame := (frame + move) % 300)
        qtbot.waitUntil(lambda wanted=frame: delivered[-1:] == [(wanted, wanted)])
        assert all(asked == shown for asked, shown in delivered)
    reader.close()
