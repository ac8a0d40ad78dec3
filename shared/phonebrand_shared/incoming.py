"""The versioned bucket that kiosks drop photos into, and their two ways to be let in."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from minio.commonconfig import ENABLED
from minio.datatypes import PostPolicy
from minio.versioningconfig import VersioningConfig
from pydantic import Field

from phonebrand.files import MAX_BYTES, is_litter
from phonebrand.verdict import Record
from phonebrand_shared.layout import Place
from phonebrand_shared.results import result_key
from phonebrand_shared.settings import Settings
from phonebrand_shared.store import Store, StoreUnavailable

_UPLOAD_LASTS = timedelta(minutes=15)
_RESULT_LINK_LASTS = timedelta(hours=1)


@dataclass(frozen=True)
class Drop:
    key: str
    version: str
    at: datetime
    is_file: bool  # not a delete marker, a folder's placeholder, or a synced folder's litter


class Upload(Record):
    url: str = Field(description="POST a multipart form here: `fields`, then the photo as `file`")
    fields: dict[str, str]
    max_bytes: int
    expires_at: datetime
    result_url: str = Field(description="404 until the job has finished; it works for an hour")


class Incoming:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store.in_bucket(settings.incoming_bucket)
        self._results_bucket = store.bucket
        self._public_url = str(settings.s3_public_url or settings.s3_url).rstrip("/")

    def prepare(self) -> None:
        store = self.store
        try:
            store.ensure_bucket()
            with store.reachable():
                if store.s3.get_bucket_versioning(store.bucket).status != ENABLED:
                    store.s3.set_bucket_versioning(store.bucket, VersioningConfig(ENABLED))
        except StoreUnavailable as error:
            raise StoreUnavailable(
                f"Drops need the versioned bucket {store.bucket}, or else set "
                f"PHONEBRAND_ACCEPT_DROPS=false. {error}"
            ) from None

    def drops(self, prefix: str = "") -> Iterator[Drop]:
        store = self.store
        with store.reachable():
            for entry in store.s3.list_objects(
                store.bucket, prefix, recursive=True, include_version=True
            ):
                key = str(entry.object_name)
                if entry.last_modified:
                    is_file = not (entry.is_delete_marker or key.endswith("/") or is_litter(key))
                    yield Drop(key, entry.version_id or "null", entry.last_modified, is_file)

    def announced_keys(self) -> Iterator[str]:
        """MinIO's stream of bucket events, which may be lost or repeated."""
        store = self.store
        with (
            store.reachable(),
            store.s3.listen_bucket_notification(
                store.bucket, events=("s3:ObjectCreated:*",)
            ) as events,
        ):
            for event in events:
                for record in event["Records"]:
                    yield record["s3"]["object"]["key"]  # not URL-encoded, unlike a webhook's

    def presign(self, kiosk: str, name: str, reference: str | None) -> Upload:
        """A POST, because a presigned PUT cannot limit the size."""
        store, expires_at = self.store, datetime.now(UTC) + _UPLOAD_LASTS
        fields = {"key": f"{kiosk}/{name}"}
        if reference:
            fields["x-amz-meta-reference"] = quote(reference)
        policy = PostPolicy(store.bucket, expires_at)
        policy.add_content_length_range_condition(1, MAX_BYTES)
        for field, value in fields.items():
            policy.add_equals_condition(field, value)
        return Upload(
            url=f"{self._public_url}/{store.bucket}",
            fields=fields | store.public_s3.presigned_post_policy(policy),
            max_bytes=MAX_BYTES,
            expires_at=expires_at,
            result_url=store.public_s3.presigned_get_object(
                self._results_bucket, result_key(kiosk, name), _RESULT_LINK_LASTS
            ),
        )


def kiosk_policy(kiosk: str, settings: Settings) -> dict[str, object]:
    """An S3 policy: write its own drops and read its own results, and nothing else."""
    incoming, main = (f"arn:aws:s3:::{b}" for b in (settings.incoming_bucket, settings.s3_bucket))
    results = f"{Place.RESULTS}{kiosk}/*"
    statements: list[dict[str, object]] = [
        {
            "Action": ["s3:PutObject", "s3:AbortMultipartUpload"],
            "Resource": [f"{incoming}/{kiosk}/*"],
        },
        {"Action": ["s3:GetObject"], "Resource": [f"{main}/{results}"]},
        {
            "Action": ["s3:ListBucket"],
            "Resource": [main],
            "Condition": {"StringLike": {"s3:prefix": [results]}},
        },
        {"Action": ["s3:GetBucketLocation"], "Resource": [incoming, main]},
    ]
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow"} | s for s in statements]}
