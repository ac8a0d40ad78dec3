"""One bucket of the object store, through the S3 API alone."""

import copy
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import IO, BinaryIO, Self, cast

import urllib3
from minio import Minio
from minio.error import MinioException, S3Error
from pydantic import HttpUrl

from phonebrand.errors import PhonebrandError
from phonebrand.files import check_length
from phonebrand_shared.layout import Place
from phonebrand_shared.settings import Settings
from phonebrand_shared.tls import trust

_ABSENT = ("NoSuchKey", "NoSuchVersion")
_BUSY = (408, 429, 502, 503, 504, 507)


class StoreUnavailable(PhonebrandError):
    pass


class StoreRefused(StoreUnavailable):
    """The store is well, and the fault is with this one object or bucket."""


class Store:
    def __init__(self, settings: Settings) -> None:
        url, secret = settings.s3_url, settings.s3_secret_key
        if not (url and settings.s3_access_key and secret):
            raise PhonebrandError(
                "Set PHONEBRAND_S3_URL, PHONEBRAND_S3_ACCESS_KEY and PHONEBRAND_S3_SECRET_KEY."
            )
        self.bucket = self._own_bucket = settings.s3_bucket
        self._name = f"The object store at {_address(url)}"
        self._http = urllib3.PoolManager(
            maxsize=16,
            ssl_context=trust(settings) if url.scheme == "https" else None,
            timeout=urllib3.Timeout(connect=2, read=10),
            # MinIO may drop a connection after a 412; S3 answers racing creations with a 409.
            retries=urllib3.Retry(
                2,
                read=1,
                backoff_factor=0.1,
                status_forcelist=(409, 500, 503),
                raise_on_status=False,
                respect_retry_after_header=False,  # a starting MinIO asks for a whole minute
            ),
        )
        self.s3, self.public_s3 = (
            Minio(
                _address(dialled),
                settings.s3_access_key,
                secret.get_secret_value(),
                secure=dialled.scheme == "https",
                region=settings.s3_region,
                http_client=self._http,
            )
            for dialled in (url, settings.s3_public_url or url)
        )

    def in_bucket(self, bucket: str) -> Self:
        other = copy.copy(self)
        other.bucket = bucket
        return other

    def ensure_bucket(self) -> None:
        with self.reachable("BucketAlreadyOwnedByYou"):
            if not self.s3.bucket_exists(self.bucket):
                self.s3.make_bucket(self.bucket)

    def check(self) -> None:
        with self.reachable():
            if not self.s3.bucket_exists(self.bucket):
                raise StoreUnavailable(f"{self._name} has no bucket {self.bucket}.")

    def put(self, key: str, content: bytes | IO[bytes]) -> None:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        length = file.seek(0, io.SEEK_END)
        file.seek(0)
        with self.reachable():
            self.s3.put_object(self.bucket, key, cast(BinaryIO, file), length)

    def create(self, key: str, content: bytes) -> bool:
        """Write the object only if it is absent. Of racing callers, one at most gets True."""
        return self._put_if({"If-None-Match": "*"}, key, content)

    def update(self, key: str, change: Callable[[bytes | None], bytes | None]) -> bytes | None:
        """Compare and set, until it holds. `change` gives None to leave the object as it is."""
        while True:
            old, condition = None, {"If-None-Match": "*"}
            with self.reachable(*_ABSENT):
                response = self.s3.get_object(self.bucket, key)
                old, condition = response.read(), {"If-Match": response.headers["ETag"]}
            new = change(old)
            if new is None or self._put_if(condition, key, new):
                return new or old

    def get(self, key: str) -> bytes | None:
        with self.reachable(*_ABSENT):
            return self.s3.get_object(self.bucket, key).read()
        return None

    def has(self, key: str) -> bool:
        with self.reachable(*_ABSENT):
            return bool(self.s3.stat_object(self.bucket, key))
        return False

    def get_photo(self, key: str, version: str | None = None) -> tuple[bytes, str | None] | None:
        """An object of any size that a user wrote, and the `reference` in its metadata."""
        with (
            self.reachable(*_ABSENT),
            self.s3.get_object(self.bucket, key, version_id=version) as response,
        ):
            check_length(int(response.headers.get("Content-Length", 0)))
            content = response.read(decode_content=False)
            return content, response.headers.get("x-amz-meta-reference")
        return None

    def delete(self, key: str, version: str | None = None) -> None:
        with self.reachable(*_ABSENT):
            self.s3.remove_object(self.bucket, key, version)

    def names(self, prefix: str, after: str = "") -> Iterator[str]:
        """What follows `prefix` in each key that has it, in order."""
        return (name for name, _ in self.dates(prefix, after))

    def dates(self, prefix: str, after: str = "") -> Iterator[tuple[str, datetime]]:
        """As `names`, with when each was last written."""
        with self.reachable():
            for entry in self.s3.list_objects(
                self.bucket, prefix, recursive=True, start_after=prefix + after if after else None
            ):
                if entry.last_modified:
                    yield str(entry.object_name).removeprefix(prefix), entry.last_modified

    @contextmanager
    def reachable(self, *ignored_codes: str) -> Iterator[None]:
        """Names the client's errors in one line, without their signed addresses."""
        try:
            yield
        except S3Error as error:
            if error.code not in ignored_codes:
                is_lasting = error.response.status not in _BUSY and self._takes_writes()
                kind = StoreRefused if is_lasting else StoreUnavailable
                raise kind(f"{self._name} refused a request: {error.message}") from None
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            cause = type(getattr(error, "reason", error)).__name__
            raise StoreUnavailable(f"{self._name} does not answer ({cause}).") from None
        except ValueError as error:  # the client's own check of a name
            raise StoreRefused(f"{self._name} cannot use that name: {error}") from None

    def _takes_writes(self) -> bool:
        """Servers differ in how they refuse one object, so ask whether they refuse ours too."""
        try:
            self.s3.put_object(self._own_bucket, Place.PROBE, io.BytesIO(b"1"), 1)
        except MinioException, urllib3.exceptions.HTTPError:
            return False
        return True

    def _put_if(self, condition: dict[str, str], key: str, content: bytes) -> bool:
        with self.reachable("NoSuchKey"):
            # `put_object` does not send a condition; a presigned request does.
            url = self.s3.presigned_put_object(self.bucket, key, timedelta(minutes=15))
            headers = condition | {"Content-Type": "application/json"}
            response = self._http.request("PUT", url, content, headers=headers)
            if response.status in (200, 412):
                return response.status == 200
            if b"<Error" in response.data:
                raise S3Error.fromxml(response)
            raise StoreUnavailable(f"{self._name} refused a write with status {response.status}.")
        return False


def _address(url: HttpUrl) -> str:
    return urllib3.util.parse_url(str(url)).netloc or ""
