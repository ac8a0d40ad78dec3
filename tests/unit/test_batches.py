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


def test_inputs_are_padded_to_the_first_fixed_batch_that_holds_them():
    shapes = []

    def run(batch):
        shapes.append(batch.shape)
        return batch

    inputs = [np.full(length, number) for number, length in enumerate([1, 3, 2, 5, 2], 1)]
    outputs = [output.tolist() for output in Batched(run, fixed=((2, 2), (3, 4)))(inputs)]
    assert outputs == [[1, 0], [2, 2, 2, 0], [3, 3], [4] * 5, [5, 5]]
    assert shapes == [(2, 2), (3, 4), (1, 5), (2, 2)]


def test_a_fixed_batch_is_halved_too():
    card = Card(room=3)
    assert list(Batched(card, fixed=((8, 2),))(numbered(3))) == [0, 1, 2]
    assert card.batches == [8, 4, 2, 2]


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
