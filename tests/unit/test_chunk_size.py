import pytest

from phonebrand_shared.roster import chunk_size


@pytest.mark.parametrize(
    ("seconds_per_photo", "cores", "in_hand", "size"),
    [
        (0.0001, 1, 1, 32),
        (0.04, 1, 1, 5),
        (0.035, 4, 1, 4),
        (0.15, 2, 1, 2),  # one would leave a core idle
        (0.09, 2, 3, 4),  # and so would three
        (0.25, 2, 1, 1),  # a live photo would wait too long behind two
        (0.05, 16, 1, 4),
    ],
)
def test_a_chunk_keeps_every_core_busy_unless_a_live_photo_would_wait_long(
    seconds_per_photo, cores, in_hand, size
):
    assert chunk_size(seconds_per_photo, cores, in_hand) == size
