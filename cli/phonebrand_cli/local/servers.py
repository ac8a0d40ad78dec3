"""A private Redis and MinIO: on loopback, with fresh passwords, and their data in one folder."""

import json
import os
import secrets
from pathlib import Path

from phonebrand.errors import PhonebrandError
from phonebrand_cli.local.programs import find_program
from phonebrand_cli.local.supervisor import Part
from phonebrand_cli.ports import free_port
from phonebrand_shared.settings import Settings

# Deleted at each start and stop, so its name is one that no folder of the user's can have.
SCRATCH = ".phonebrand-running"
_ACCESS = f"{SCRATCH}/access.json"


def missing_servers(settings: Settings) -> tuple[list[Part], Settings]:
    """Parts for the servers that the settings do not name, and settings that name them all."""
    if settings.redis_url and not settings.s3_url:
        raise PhonebrandError("With PHONEBRAND_REDIS_URL, name its store too: PHONEBRAND_S3_URL.")
    parts: list[Part] = []
    values: dict[str, str] = {}
    for is_named, plan in ((settings.redis_url, _redis), (settings.s3_url, _minio)):
        if not is_named:
            part, access = plan(settings.data_dir)
            parts.append(part)
            values |= access
    write_secret(settings.data_dir / _ACCESS, json.dumps(values))
    return parts, Settings.load(**dict(settings) | values)


def with_running_servers(settings: Settings) -> Settings:
    """Names the servers that the `up` in the settings' data folder started, where they do not."""
    try:
        started = json.loads((settings.data_dir / _ACCESS).read_bytes())
        is_other_fleet = settings.s3_url and "s3_url" in started
        named = {name: value for name, value in settings if value is not None}
        return settings if is_other_fleet else Settings.load(**started | named)
    except OSError:
        if settings.s3_url:
            return settings
        raise PhonebrandError(
            f"No fleet runs from {settings.data_dir}. Give `up`'s --data-dir, "
            "or name a store with PHONEBRAND_S3_URL."
        ) from None


def write_secret(path: Path, text: str) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(path)


def _redis(data_dir: Path) -> tuple[Part, dict[str, str]]:
    port, password = free_port(), secrets.token_hex(24)
    folder = data_dir / "redis"
    # In a file, because every user of the machine can read a command line.
    write_secret(
        folder / "redis.conf",
        f"bind 127.0.0.1\nport {port}\nrequirepass {password}\n"
        'appendonly yes\nsave ""\nmaxmemory-policy noeviction\n',
    )
    command = [find_program("redis-server", "redis-server >=7"), "./redis.conf"]
    part = Part("redis", command, os.environ.copy(), folder, data_dir / "redis.log")
    return part, {"redis_url": f"redis://:{password}@127.0.0.1:{port}"}


def _minio(data_dir: Path) -> tuple[Part, dict[str, str]]:
    address, user, password = f"127.0.0.1:{free_port()}", "phonebrand", secrets.token_hex(20)
    folder = data_dir / "minio"
    folder.mkdir(mode=0o700, exist_ok=True)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("MINIO_")} | {
        "MINIO_ROOT_USER": user,
        "MINIO_ROOT_PASSWORD": password,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",  # it would report to MinIO's makers at each start
    }
    command = [
        find_program("minio", "minio-server >=2025"),
        "server",
        "--quiet",
        "--address",
        address,
    ]
    command += ["--certs-dir", "certs", "./objects"]
    access = {"s3_url": f"http://{address}", "s3_access_key": user, "s3_secret_key": password}
    return Part("minio", command, environment, folder, data_dir / "minio.log"), access
