"""A real S3 service that checks signatures: SeaweedFS, which micromamba installs from conda-forge.

with S3(folder) as s3:
    ...  # point the product at s3://{s3.bucket}/..., with s3.options
    assert s3.keys() == []
"""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .java import conda_package
from .process import LOOPBACK, Server, free_port

_PACKAGE = "seaweedfs=4.18"


def installable() -> bool:
    """Debian has neither SeaweedFS nor micromamba."""
    return shutil.which("micromamba") is not None


class S3(Server):
    """It has one bucket, and one key that may use it. `page_size` is the most keys in a listing."""

    name = "s3"
    bucket = "staging"
    region = "us-east-1"
    access_key = "test-access-key"
    secret_key = "test/secret+key"
    page_size = 1000
    stop_timeout = 0.0

    def __init__(self, folder: Path | str) -> None:
        super().__init__(folder)
        self.endpoint = f"http://{LOOPBACK}:{self.port}"
        parts = ("master", "volume", "filer")
        self._ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        self._ports |= {"s3.port": self.port, "s3.port.grpc": free_port(), "s3.port.iceberg": 0}

    @property
    def options(self) -> dict[str, str]:
        """As hcatsync's configuration names them."""
        return {name: getattr(self, name) for name in ("endpoint", "region", "access_key", "secret_key")}

    def keys(self) -> list[str]:
        listing = ElementTree.fromstring(self._request("GET", "?list-type=2").stdout)
        return [key.text for key in listing.iterfind("{*}Contents/{*}Key")]

    def prepare(self) -> None:
        credentials = [{"accessKey": self.access_key, "secretKey": self.secret_key}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "identities.json").write_text(json.dumps({"identities": [identity]}))

    def command(self) -> list[Any]:
        flags = self._ports | {
            "dir": self.folder,
            "ip": LOOPBACK,
            "ip.bind": LOOPBACK,
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 16,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "identities.json",
            "s3.localSocket": "s3.sock",
        }
        return [
            conda_package(_PACKAGE) / "weed",
            "server",
            *(f"-{flag}={value}" for flag, value in flags.items()),
        ]

    def ready(self) -> bool:
        if not super().ready():
            return False
        return (
            self._request("GET", "?list-type=2").returncode == 0 or self._request("PUT", "").returncode == 0
        )

    def _request(self, method: str, rest: str) -> subprocess.CompletedProcess:
        command = ["curl", "-sS", "--fail", "--noproxy", "*", "-X", method]
        command += ["--aws-sigv4", f"aws:amz:{self.region}:s3", "-u", f"{self.access_key}:{self.secret_key}"]
        command += ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", f"{self.endpoint}/{self.bucket}{rest}"]
        return subprocess.run(command, capture_output=True)
