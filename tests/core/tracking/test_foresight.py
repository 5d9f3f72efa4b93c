import threading
from concurrent.futures import ThreadPoolExecutor

from covey.core.tracking.foresight import Foresight


def test_work_that_the_helper_has_not_reached_is_done_by_the_asker():
    foresight, release, here = Foresight(), threading.Event(), threading.get_ident()
    with ThreadPoolExecutor(1) as helper:
        foresight.offer(0, threading.get_ident, helper)
        there = helper.submit(threading.get_ident).result()
        helper.submit(release.wait)
        foresight.offer(1, threading.get_ident, helper)
        found = [foresight.result(frame, lambda: "not offered") for frame in range(3)]
        release.set()
    assert found == [there, here, "not offered"]
