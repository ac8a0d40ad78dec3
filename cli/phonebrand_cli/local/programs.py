"""Finds a server's program: on PATH, or else conda-forge's, installed once."""

import asyncio
import shutil
from pathlib import Path

import platformdirs
from filelock import FileLock

from phonebrand.errors import PhonebrandError


def find_program(name: str, package: str) -> str:
    if on_path := shutil.which(name):
        return on_path
    # Installed in place, since conda writes the prefix into the programs; the marker says whole.
    prefix = platformdirs.user_cache_path("phonebrand", ensure_exists=True) / "programs" / name
    marker = prefix / ".installed"
    if not marker.exists():
        with FileLock(prefix.with_suffix(".lock")):
            if not marker.exists():
                _install(name, package, prefix)
                marker.touch()
    return str(prefix / "bin" / name)


def _install(name: str, package: str, prefix: Path) -> None:
    import rattler

    async def install() -> None:
        system = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [package], virtual_packages=system)
        await rattler.install(records, prefix)

    shutil.rmtree(prefix, ignore_errors=True)
    try:
        asyncio.run(install())
    except Exception as error:
        cause = " ".join(str(error).split())
        message = f"{name} is not on PATH and cannot be fetched from conda-forge: {cause}"
        raise PhonebrandError(message) from None
