import pytest

from phonebrand_gateway import auth
from phonebrand_gateway.problems import Problem
from phonebrand_shared.keys import Keys
from phonebrand_shared.refusals import Unusable
from phonebrand_shared.store import StoreUnavailable
from tests.support.stepping import failing_with


def test_a_known_key_works_while_the_store_is_away_but_a_revoked_one_does_not(fleet, monkeypatch):
    monkeypatch.setattr(auth, "_REMEMBERED_SECONDS", 0)
    keys, doorkeeper = Keys(fleet.store), auth.Doorkeeper(fleet)
    kept, revoked = keys.create("prometheus", "read-only"), keys.create("k1", "kiosk")
    assert [doorkeeper.identify(key).role for key in (kept, revoked)] == ["read-only", "kiosk"]
    keys.revoke(keys.verify(revoked).id)
    with pytest.raises(Problem):
        doorkeeper.identify(revoked)

    monkeypatch.setattr(fleet.store, "get", failing_with(StoreUnavailable("away")))
    assert doorkeeper.identify(kept).name == "prometheus"
    with pytest.raises(StoreUnavailable):
        doorkeeper.identify(revoked)


@pytest.mark.parametrize("name", ["", " ", "..", "k1/k2", "k*", "${aws:username}", "a\nb"])
def test_a_name_that_would_reach_into_another_kiosk_s_folder_is_refused(fleet, name):
    with pytest.raises(Unusable):
        Keys(fleet.store).create(name, "kiosk")
