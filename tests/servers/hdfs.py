"""A real HDFS 3.3.6 with WebHDFS: Hadoop's MiniDFSCluster.

    with Hdfs(folder) as hdfs:
        hdfs.write("/events/a.json", b"{}")
        ...  # point the product at hdfs.url
        assert hdfs.names("/events") == []

The methods for files act as the superuser, `hdfs`. What they create is open to every user by default.
"""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from . import java
from .kdc import Kdc
from .process import LOOPBACK, Server, free_port
from .tls import Certificate

_SUPERUSER = "hdfs"
_LOGGING = """\
log4j.rootLogger = WARN, out
log4j.appender.out = org.apache.log4j.ConsoleAppender
log4j.appender.out.layout = org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern = %d %p %c{1}: %m%n
"""


class Hdfs(java.JavaServer):
    """`urls` has each NameNode's http(s)://localhost:port, and `url` is the active one's. Options:

    settings   more keys for hdfs-site.xml
    kdc        Kerberos (SPNEGO as HTTP/localhost) and TLS; trust `certificate.ca_file`.
               Without it, clients name themselves with user.name
    ha         two NameNodes; the first is active after each start, until fail_over()
    data_nodes how many; each has a replica of every block

    The methods that make trouble need the first NameNode to be the active one.
    """

    name = "hdfs"
    host = "localhost"

    def __init__(
        self,
        folder: Path | str,
        *,
        settings: Mapping[str, object] | None = None,
        kdc: Kdc | None = None,
        ha: bool = False,
        data_nodes: int = 1,
    ) -> None:
        super().__init__(folder)
        self.kdc = kdc
        self.data_nodes = data_nodes
        self.certificate = Certificate(self.folder / "tls") if kdc else None
        self.settings = dict(settings or {})
        self.ports = [self.port, free_port()] if ha else [self.port]
        self.urls = [f"{'https' if kdc else 'http'}://{self.host}:{port}" for port in self.ports]
        self._rpc_ports = [free_port() for _ in self.ports]
        self._active = 0

    @property
    def url(self) -> str:
        return self.urls[self._active]

    @property
    def rpc_url(self) -> str:
        """For Hadoop's own client."""
        return f"hdfs://{self.host}:{self._rpc_ports[self._active]}"

    def fail_over(self) -> None:
        """Swap the active and the standby NameNode."""
        self.request("stand-by", self._active)
        self._active = 1 - self._active
        self.request("activate", self._active)

    @contextmanager
    def observer(self) -> Iterator[None]:
        """The second NameNode is an Observer meanwhile. It lags by up to a minute."""
        self.request("observe", 1)
        try:
            yield
        finally:
            self.request("stand-by", 1)

    @contextmanager
    def open_file(self, path: str, content: bytes) -> Iterator[None]:
        """Hadoop's own client writes and flushes the file, and closes it at the end, which may fail."""
        (self.folder / "content").write_bytes(content)
        self.request("hold-open", path)
        yield
        self.request("close-held")

    def fill(self, folder: str, count: int) -> None:
        """Makes that many empty folders in it. Their names are long, and begin with digits."""
        self.request("fill", f"{count} {folder}")

    def lose_block(self, path: str) -> None:
        self.request("lose-block", path)

    @contextmanager
    def dead_data_nodes(self, *indexes: int) -> Iterator[None]:
        """The NameNodes take them for alive meanwhile."""
        for index in indexes:
            self.request("stop-data-node", index)
        try:
            yield
        finally:
            self.request("restart-data-nodes")

    def token_count(self) -> int:
        """The delegation tokens that the NameNode keeps."""
        self.request("count-tokens")
        return int((self.folder / "tokens").read_text())

    def forget_tokens(self) -> None:
        self.request("forget-tokens")

    def mkdirs(self, path: str, permission: str = "777") -> None:
        self.webhdfs("PUT", path, "MKDIRS", permission=permission)

    def write(self, path: str, content: bytes, permission: str = "666") -> None:
        """Create or replace a file. A missing folder is made, open to all."""
        self.mkdirs(os.path.dirname(path))
        self.webhdfs("PUT", path, "CREATE", content, overwrite="true", permission=permission)

    def append(self, path: str, content: bytes) -> None:
        self.webhdfs("POST", path, "APPEND", content)

    def read(self, path: str) -> bytes:
        return self.webhdfs("GET", path, "OPEN")

    def names(self, path: str) -> list[str]:
        listing = json.loads(self.webhdfs("GET", path, "LISTSTATUS"))
        return [status["pathSuffix"] for status in listing["FileStatuses"]["FileStatus"]]

    def rename(self, path: str, destination: str) -> None:
        self.webhdfs("PUT", path, "RENAME", destination=destination, renameoptions="NONE")

    def delete(self, path: str) -> None:
        self.webhdfs("DELETE", path, "DELETE", recursive="true")

    def webhdfs(self, method: str, path: str, op: str, content: bytes | None = None, **query: str) -> bytes:
        """Any operation on the active NameNode. An HTTP error raises RuntimeError with the reply."""
        command = ["curl", "-sSL", "--fail-with-body", "--noproxy", "*", "-X", method]
        environment = dict(os.environ)
        if self.kdc:
            command += ["--negotiate", "-u", ":", "--cacert", str(self.certificate.ca_file)]
            environment |= self.kdc.kinit(_SUPERUSER)
        else:
            query["user.name"] = _SUPERUSER
        if content is not None:
            command += ["--data-binary", "@-", "-H", "Content-Type: application/octet-stream"]
        command.append(f"{self.url}/webhdfs/v1{quote(path)}?{urlencode({'op': op} | query)}")
        done = subprocess.run(command, input=content or b"", capture_output=True, env=environment)
        if done.returncode != 0:
            raise RuntimeError(f"{op} {path}: {(done.stderr + done.stdout).decode()}")
        return done.stdout

    def prepare(self) -> None:
        self._active = 0
        (self.folder / "ready").unlink(missing_ok=True)
        settings = {
            "dfs.datanode.hostname": self.host,
            "dfs.namenode.safemode.extension": 0,
            "dfs.namenode.acls.enabled": True,
            "dfs.heartbeat.interval": "1s",
            f"hadoop.proxyuser.{_SUPERUSER}.hosts": "*",  # for HttpFS
            f"hadoop.proxyuser.{_SUPERUSER}.users": "*",
        }
        if self.kdc:
            settings |= self._security_settings()
            self._write_key_stores()
        for name in ("core", "hdfs"):  # Hadoop's login reads the first alone; HDFS's defaults override it.
            java.write_site_xml(self.folder / f"conf/{name}-site.xml", settings | self.settings)
        java.write_whole(self.folder / "conf/log4j.properties", _LOGGING)

    def command(self) -> list[Any]:
        class_path = f"{self.folder / 'conf'}:{java.classpath('hdfs', 'common')}"
        properties = {"java.io.tmpdir": self.folder, "data.nodes": self.data_nodes}
        if self.kdc:
            properties["java.security.krb5.conf"] = self.kdc.krb5_conf
        name_nodes = [f"{rpc}:{web}" for rpc, web in zip(self._rpc_ports, self.ports, strict=True)]
        return java.java_command(class_path, "HdfsMain", *name_nodes, properties=properties)

    def environment(self) -> dict[str, str]:
        return {} if self.kdc else {"HADOOP_USER_NAME": _SUPERUSER}

    def ready(self) -> bool:
        return (self.folder / "ready").exists()

    def _security_settings(self) -> dict[str, object]:
        service, web = f"{_SUPERUSER}/{self.host}", f"HTTP/{self.host}"
        settings: dict[str, object] = {
            "hadoop.security.authentication": "kerberos",
            "hadoop.http.authentication.type": "kerberos",
            "dfs.block.access.token.enable": True,
            "dfs.data.transfer.protection": "authentication",
            "dfs.http.policy": "HTTPS_ONLY",
            "dfs.datanode.https.address": f"{self.host}:0",
            "dfs.namenode.https-address": f"{self.host}:{self.port}",
        }
        for index, port in enumerate(self.ports):
            settings[f"dfs.namenode.https-address.test.nn{index}"] = f"{self.host}:{port}"
        for node in ("dfs.namenode", "dfs.datanode"):
            settings[f"{node}.kerberos.principal"] = self.kdc.principal(service)
            settings[f"{node}.keytab.file"] = self.kdc.keytab(service)
        for login in ("dfs.web.authentication", "hadoop.http.authentication"):
            settings[f"{login}.kerberos.principal"] = self.kdc.principal(web)
            settings[f"{login}.kerberos.keytab"] = self.kdc.keytab(web)
        return settings

    def _write_key_stores(self) -> None:
        stores = {"keystore": self.certificate.keystore, "truststore": self.certificate.truststore}
        for side in ("server", "client"):
            settings: dict[str, object] = {}
            for store, path in stores.items():
                settings[f"ssl.{side}.{store}.location"] = path
                settings[f"ssl.{side}.{store}.password"] = self.certificate.password
            java.write_site_xml(self.folder / f"conf/ssl-{side}.xml", settings)


class HttpFs(Server):
    """Hadoop's HttpFS gateway, in front of a cluster without Kerberos."""

    name = "httpfs"
    host = LOOPBACK

    def __init__(self, folder: Path | str, hdfs: Hdfs) -> None:
        super().__init__(folder)
        self.hdfs = hdfs

    def prepare(self) -> None:
        conf = self.folder / "conf"
        java.write_site_xml(conf / "core-site.xml", {"fs.defaultFS": self.hdfs.rpc_url})
        settings = {
            "httpfs.http.hostname": self.host,
            "httpfs.http.port": self.port,
            "hadoop.tmp.dir": self.folder,
            "hadoop.http.authentication.signature.secret.file": conf / "secret",
        }
        java.write_site_xml(conf / "httpfs-site.xml", settings)
        java.write_whole(conf / "secret", "for tests")
        java.write_whole(conf / "log4j.properties", _LOGGING)
        java.write_whole(conf / "httpfs-log4j.properties", _LOGGING)

    def command(self) -> list[Any]:
        conf = self.folder / "conf"
        properties = {f"httpfs.{name}.dir": self.folder for name in ("home", "log", "temp")}
        properties |= {"httpfs.config.dir": conf, "java.io.tmpdir": self.folder}
        main = "org.apache.hadoop.fs.http.server.HttpFSServerWebServer"
        return java.java_command(f"{conf}:{java.classpath('httpfs')}", main, properties=properties)

    def environment(self) -> dict[str, str]:
        return {"HADOOP_USER_NAME": _SUPERUSER}

    def ready(self) -> bool:
        """It listens well before it can answer."""
        url = f"http://{self.host}:{self.port}/webhdfs/v1/?op=GETFILESTATUS&user.name={_SUPERUSER}"
        command = ["curl", "-sf", "--noproxy", "*", "--max-time", "5", url]
        return super().ready() and subprocess.run(command, capture_output=True).returncode == 0
