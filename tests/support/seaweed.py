"""A second S3 server, so that nothing comes to depend on MinIO."""

import os

from phonebrand_cli.local.programs import find_program
from phonebrand_cli.local.supervisor import Part
from phonebrand_cli.ports import free_port

_SECRET = "only-for-tests"


def seaweed(folder):
    """Its part, and the settings that name it."""
    port = free_port()
    command = [find_program("weed", "seaweedfs >=4.18"), "server", "-s3", f"-dir={folder}"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=16", "-volume.max=2000", "-master.raftHashicorp"]
    command += [f"-s3.port={port}", "-s3.port.iceberg=0", f"-s3.port.grpc={free_port()}"]
    for server in ("master", "volume", "filer"):
        command += [f"-{server}.port={free_port()}", f"-{server}.port.grpc={free_port()}"]
    environment = os.environ | {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": _SECRET}
    part = Part("seaweedfs", command, environment, folder, folder / "seaweed.log")
    address = f"http://127.0.0.1:{port}"
    return part, {"s3_url": address, "s3_access_key": "tests", "s3_secret_key": _SECRET}
