from threading import Event

import pytest

from napari_vocaltract.errors import CancelledError
from napari_vocaltract.progress import meanwhile


def test_work_with_no_steps_is_reported_on_until_it_ends():
    reported = Event()
    assert meanwhile(lambda: reported.wait(30), lambda *_: reported.set())


def test_cancelling_does_not_wait_for_the_work():
    released = Event()

    def cancel(done, total):
        raise CancelledError

    with pytest.raises(CancelledError):
        meanwhile(lambda: released.wait(30), cancel)
    released.set()
