"""The batches' records in the object store."""

from collections.abc import Callable, Mapping

from phonebrand_shared.batches.record import StoredBatch
from phonebrand_shared.layout import Place
from phonebrand_shared.store import Store


class BatchArchive:
    def __init__(self, store: Store) -> None:
        self._store = store

    def create(self, batch: StoredBatch) -> StoredBatch:
        """The record that stands: this one, or an earlier one."""
        if standing := self.get(batch.id):
            return standing
        self._store.put(Place.OPEN_BATCHES + batch.id, b"")  # first, so that none is forgotten
        if earlier_id := batch.retry_of or batch.rerun_of:
            self._store.put(f"{Place.BATCH_REPEATS}{earlier_id}/{batch.id}", b"")
        self._store.create(Place.BATCHES + batch.id, batch.model_dump_json().encode())
        return self.get(batch.id) or batch

    def get(self, batch_id: str) -> StoredBatch | None:
        record = self._store.get(Place.BATCHES + batch_id)
        return StoredBatch.model_validate_json(record) if record else None

    def change(
        self, batch: StoredBatch, fields: Callable[[StoredBatch], Mapping[str, object] | None]
    ) -> StoredBatch:
        """Apply `fields` to the latest record. A finished batch never changes."""

        def changed(record: bytes | None) -> bytes | None:
            latest = StoredBatch.model_validate_json(record) if record else None
            if latest is None or latest.finished_at or not (update := fields(latest)):
                return None
            revised = latest.model_copy(update={**update, "revision": latest.revision + 1})
            return revised.model_dump_json().encode()

        standing = self._store.update(Place.BATCHES + batch.id, changed)
        return StoredBatch.model_validate_json(standing) if standing else batch

    def latest_ids(self, limit: int) -> list[str]:
        dates = dict(self._store.dates(Place.BATCHES))
        return sorted(dates, key=dates.__getitem__, reverse=True)[:limit]

    def open_ids(self) -> list[str]:
        return list(self._store.names(Place.OPEN_BATCHES))

    def close(self, batch_id: str) -> None:
        self._store.delete(Place.OPEN_BATCHES + batch_id)

    def repeats_of(self, batch_id: str) -> list[StoredBatch]:
        """Its retries and reruns."""
        ids = self._store.names(f"{Place.BATCH_REPEATS}{batch_id}/")
        return list(filter(None, map(self.get, ids)))
