import threading

import numpy as np
import pytest

from phonebrand.overlap import overlapped
from phonebrand.runtime.batches import Batched

FULL = "[ONNXRuntimeError] : 6 : RUNTIME_EXCEPTION : Failed to allocate memory for requested buffer"


class Card:
    def __init__(self, room, message=FULL):
        self.room, self.message, self.batches = room, message, []

    def __call__(self, batch):
        self.batches.append(len(batch))
        if len(batch) > self.room:
            raise RuntimeError(self.message)
        return batch.max(axis=1)


def numbered(count, shapes=1):
    return [np.full(2 + number % shapes, number) for number in range(count)]


def test_inputs_of_one_shape_share_a_batch_and_outputs_keep_their_order():
    card = Card(room=9)
    assert list(Batched(card)(numbered(7, shapes=2))) == list(range(7))
    assert card.batches == [4, 3]


def test_a_batch_is_halved_until_it_fits_and_then_stays_that_small():
    card = Card(room=3)
    network = Batched(card)
    for _ in range(2):
        assert list(network(numbered(8))) == list(range(8))
    assert card.batches == [8, 4] + [2] * 8


@pytest.mark.parametrize(("card", "tried"), [(Card(0), [4, 2, 1]), (Card(2, "wrong shape"), [4])])
def test_what_halving_cannot_cure_is_raised(card, tried):
    with pytest.raises(RuntimeError):
        list(Batched(card)(numbered(4)))
    assert card.batches == tried


def test_overlapped_work_runs_at_once_in_order_and_not_far_ahead():
    meeting, numbers = threading.Barrier(2, timeout=60), iter(range(100))

    def doubled(number):
        if number < 2:
            meeting.wait()
        return 2 * number

    results = overlapped(doubled, numbers, threads=2)
    assert [next(results) for _ in range(3)] == [0, 2, 4]
    assert next(numbers) == 4
