"""The object store, through the S3 API alone."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import IO, BinaryIO, cast

import urllib3
from minio import Minio
from minio.error import MinioException, S3Error

from phonebrand.errors import PhonebrandError
from phonebrand_shared.settings import Settings


class StoreUnavailable(PhonebrandError):
    pass


class Store:
    def __init__(self, settings: Settings) -> None:
        url, secret = settings.s3_url, settings.s3_secret_key
        if not (url and settings.s3_access_key and secret):
            raise PhonebrandError(
                "Set PHONEBRAND_S3_URL, PHONEBRAND_S3_ACCESS_KEY and PHONEBRAND_S3_SECRET_KEY."
            )
        address = urllib3.util.parse_url(str(url)).netloc or ""
        self._name = f"The object store at {address}"
        self._bucket = settings.s3_bucket
        self._http = urllib3.PoolManager(
            maxsize=16,
            timeout=urllib3.Timeout(connect=2, read=10),
            # MinIO may drop a connection after a 412; S3 answers racing creations with a 409.
            retries=urllib3.Retry(
                2, backoff_factor=0.1, status_forcelist=(409, 500, 503), raise_on_status=False
            ),
        )
        self._s3 = Minio(
            address,
            settings.s3_access_key,
            secret.get_secret_value(),
            secure=url.scheme == "https",
            region=settings.s3_region,
            http_client=self._http,
        )

    def ensure_bucket(self) -> None:
        with self._reachable(ignoring="BucketAlreadyOwnedByYou"):
            if not self._s3.bucket_exists(self._bucket):
                self._s3.make_bucket(self._bucket)

    def check(self) -> None:
        with self._reachable():
            if not self._s3.bucket_exists(self._bucket):
                raise StoreUnavailable(f"{self._name} has no bucket {self._bucket}.")

    def put(self, key: str, content: bytes | IO[bytes]) -> None:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        length = file.seek(0, io.SEEK_END)
        file.seek(0)
        with self._reachable():
            self._s3.put_object(self._bucket, key, cast(BinaryIO, file), length)

    def create(self, key: str, content: bytes) -> bool:
        """Write the object only if it is absent. Of racing callers, one at most gets True."""
        with self._reachable():
            # `put_object` does not send If-None-Match; a presigned request does.
            url = self._s3.presigned_put_object(self._bucket, key, timedelta(minutes=15))
            response = self._http.request("PUT", url, content, headers={"If-None-Match": "*"})
        if response.status not in (200, 412):
            raise StoreUnavailable(f"{self._name} refused a write with status {response.status}.")
        return response.status == 200

    def get(self, key: str) -> bytes | None:
        with self._reachable(ignoring="NoSuchKey"):
            return self._s3.get_object(self._bucket, key).read()
        return None

    def delete(self, key: str) -> None:
        with self._reachable():
            self._s3.remove_object(self._bucket, key)

    def names(self, prefix: str, after: str = "") -> Iterator[str]:
        """What follows `prefix` in each key that has it, in order."""
        with self._reachable():
            for entry in self._s3.list_objects(
                self._bucket, prefix, recursive=True, start_after=prefix + after if after else None
            ):
                yield str(entry.object_name).removeprefix(prefix)

    def dates(self, prefix: str) -> dict[str, datetime]:
        """When each of those names was last written."""
        with self._reachable():
            return {
                str(entry.object_name).removeprefix(prefix): entry.last_modified
                for entry in self._s3.list_objects(self._bucket, prefix, recursive=True)
                if entry.last_modified
            }

    @contextmanager
    def _reachable(self, ignoring: str = "") -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            if error.code != ignoring:
                raise StoreUnavailable(f"{self._name} refused a request: {error.message}") from None
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            # The error's own text can hold a signed address.
            cause = type(getattr(error, "reason", error)).__name__
            raise StoreUnavailable(f"{self._name} does not answer ({cause}).") from None
