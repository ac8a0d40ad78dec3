import pytest

from phonebrand_shared.roster import task_size
from phonebrand_workers.pace import chunking


@pytest.mark.parametrize(("seconds_per_photo", "size"), [(0.0001, 32), (0.04, 25), (3, 1)])
def test_a_task_holds_about_a_second_of_work(seconds_per_photo, size):
    assert task_size(seconds_per_photo) == size


@pytest.mark.parametrize(
    ("seconds_per_photo", "cores", "size", "at_once"),
    [
        (0.02, 1, 5, 2),
        (0.02, 4, 4, 2),
        (0.08, 2, 2, 2),  # one would leave a core idle
        (0.15, 2, 1, 2),
        (0.25, 2, 1, 1),  # a live photo would wait too long behind two
        (0.025, 16, 4, 2),
    ],
)
def test_chunks_keep_every_core_busy_unless_a_live_photo_would_wait_long(
    seconds_per_photo, cores, size, at_once
):
    assert chunking(seconds_per_photo, cores) == (size, at_once)
