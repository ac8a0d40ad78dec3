"""Every setting, read from `PHONEBRAND_*` variables. docs/commands.md describes them."""

from pathlib import Path
from typing import Any, Literal, Self

import platformdirs
from pydantic import (
    Field,
    FilePath,
    HttpUrl,
    RedisDsn,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from phonebrand.errors import PhonebrandError

_PREFIX = "PHONEBRAND_"
_BUCKET = r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, str_strip_whitespace=True, frozen=True
    )

    # Recognition
    weights_dir: Path | None = None
    brands_file: Path | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    easyocr_dir: Path | None = None

    # Training
    features_dir: Path | None = None
    paper_backbone: Literal["vgg19", "vgg16"] = "vgg19"

    # Clients
    url: HttpUrl = HttpUrl("http://127.0.0.1:8000")
    api_key: SecretStr | None = None

    # Serving
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    require_keys: bool = True
    live_queue_limit: int = Field(default=500, ge=1)
    accept_drops: bool = True
    data_dir: Path = platformdirs.user_data_path("phonebrand")

    # Redis and the object store
    redis_url: RedisDsn | None = Field(default=None, repr=False)
    s3_url: HttpUrl | None = None
    s3_public_url: HttpUrl | None = None
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    s3_region: str = "us-east-1"
    s3_bucket: str = Field(default="phonebrand", pattern=_BUCKET)
    s3_incoming_bucket: str | None = Field(default=None, pattern=_BUCKET)
    ca_file: FilePath | None = None

    # A job's life
    lease_seconds: float = Field(default=8, ge=1)
    step_timeout_seconds: float = Field(default=120, ge=1)
    index_size: int = Field(default=100_000, ge=1)
    keep_photos_days: float | None = Field(default=None, gt=0, le=36500)
    keep_results_days: float | None = Field(default=None, gt=0, le=36500)

    # Review and the console
    audit_share: float = Field(default=0.02, ge=0, le=1)
    silent_after_hours: float = Field(default=24, gt=0)

    @property
    def incoming_bucket(self) -> str:
        return self.s3_incoming_bucket or f"{self.s3_bucket}-incoming"

    @field_validator("s3_incoming_bucket")
    @classmethod
    def _separate(cls, bucket: str | None, others: ValidationInfo) -> str | None:
        if bucket == others.data.get("s3_bucket"):
            raise ValueError("it must be a bucket of its own, since it is emptied")
        return bucket

    @field_validator(
        "weights_dir", "brands_file", "easyocr_dir", "features_dir", "data_dir", "ca_file"
    )
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().resolve()

    @classmethod
    def load(cls, **given: Any) -> Self:
        """The environment's settings, overridden by those of `given` that are not None."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]  # never its input, which may be a password
            raise PhonebrandError(f"{variable(str(first['loc'][0]))}: {first['msg']}") from None

    def environment(self) -> dict[str, str]:
        """The variables that give another process these settings."""
        return {
            variable(name): value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            for name, value in self
            if value is not None
        }


def variable(setting: str) -> str:
    return _PREFIX + setting.upper()
