import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from phonebrand import PhotoError, files
from phonebrand_shared.store import Store, StoreRefused, StoreUnavailable

pytestmark = pytest.mark.storage


def test_of_racing_creations_exactly_one_wins(fleet):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(fleet.store.create, ["key"] * 4, [bytes([n]) for n in range(4)]))
    assert won.count(True) == 1
    assert fleet.store.get("key") == bytes([won.index(True)])


def test_racing_updates_lose_none(fleet):
    def append(number):
        fleet.store.update("list", lambda old: (old or b"") + bytes([number]))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(append, range(12)))
    assert sorted(fleet.store.get("list")) == list(range(12))


def test_odd_names_are_listed_as_they_were_written(fleet):
    names = sorted(
        ["a b.jpg", "a+b.jpg", "100%25.jpg", "华为/背面.jpg", "<&>'\".jpg", "a?x=1#.jpg"]
    )
    for name in names:
        fleet.store.put(f"p/{name}", io.BytesIO(name.encode()))
    assert list(fleet.store.names("p/")) == names
    assert list(fleet.store.names("p/", after="a b.jpg")) == names[names.index("a b.jpg") + 1 :]
    assert [fleet.store.get(f"p/{name}").decode() for name in names] == names


def test_a_user_s_object_is_read_only_within_the_limit(fleet, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    fleet.store.put("small", bytes(10))
    fleet.store.put("large", bytes(11))
    with pytest.raises(PhotoError, match="limit"):
        fleet.store.get_photo("large")
    assert (fleet.store.get_photo("small"), fleet.store.get_photo("none")) == (
        (bytes(10), None),
        None,
    )


def test_a_name_that_cannot_work_is_told_from_an_outage(fleet):
    with pytest.raises(StoreRefused):
        fleet.store.in_bucket("no-such-bucket").get_photo("a.jpg")
    with pytest.raises(StoreRefused):
        fleet.store.get_photo("a/../b.jpg")


def test_a_refusal_of_everything_is_an_outage(fleet):
    locked_out = Store(fleet.settings.model_copy(update={"s3_access_key": "nobody"}))
    with pytest.raises(StoreUnavailable) as caught:
        locked_out.get_photo("a.jpg")
    assert not isinstance(caught.value, StoreRefused)
