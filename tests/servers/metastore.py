"""A real Hive Metastore, 4.0.1, 3.1.3 or 2.3.10, that writes the notification log.

    with Metastore(folder, version=4) as metastore, metastore.client() as hive:
        hive.create_database("sales")  # see hive_client.py
        ...  # point the product at metastore.uri
        metastore.purge_events()
        metastore.restart()

Versions 2 and 3 run Hive's own DbNotificationListener. Version 4 runs a stand-in for that one class,
java/metastore4/ThinNotificationListener.java, over Hive's own message factory and storage.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import java, postgres
from .hive_client import HiveClient
from .kdc import Kdc
from .process import LOOPBACK, run
from .tls import Certificate

_HIVE = "org.apache.hadoop.hive.metastore"
_LISTENER = "org.apache.hive.hcatalog.listener.DbNotificationListener"
_LISTENERS = {2: _LISTENER, 3: _LISTENER, 4: "ThinNotificationListener"}
_SCHEMA_TOOLS = {3: f"{_HIVE}.tools.MetastoreSchemaTool", 4: f"{_HIVE}.tools.schematool.MetastoreSchemaTool"}
_PROTECTIONS = {"auth": "authentication", "auth-int": "integrity", "auth-conf": "privacy"}
_DIALECTS = {  # JDBC scheme: the schema tool's name for it, and the driver
    "derby": ("derby", "org.apache.derby.jdbc.EmbeddedDriver"),
    "postgresql": ("postgres", "org.postgresql.Driver"),
    "mysql": ("mysql", "com.mysql.cj.jdbc.Driver"),
}
_PASSWORD_SETTINGS = {
    "metastore.authentication": "CUSTOM",
    "metastore.custom.authentication.class": "Passwords",
    "metastore.execute.setugi": False,
}
_AUTHORIZER_SETTINGS = {
    "metastore.server.filter.enabled": True,
    "metastore.filter.hook": "Authorizer$Filter",
    "metastore.pre.event.listeners": "Authorizer$Guard",
}


@dataclass(frozen=True)
class Database:
    """An existing database to keep the metastore in: jdbc:postgresql://... or, for MariaDB, jdbc:mysql://...

    Leave `create_schema` on for an empty one; turn it off for a second metastore on the same database.
    """

    url: str
    user: str
    password: str = "unused"
    create_schema: bool = True

    @classmethod
    def in_postgres(cls, database: postgres.Database) -> "Database":
        return cls(f"jdbc:postgresql://{LOOPBACK}:{database.server.port}/{database.name}", "sync")

    @property
    def scheme(self) -> str:
        return self.url.split(":")[1]


DERBY = Database("jdbc:derby:derby;create=true", "APP")


class Metastore(java.JavaServer):
    """Clients connect to `uri`. Options:

    settings       more keys for metastore-site.xml; the attribute may be changed before a restart
    database       a Database; by default an embedded Derby
    framed         framed transport
    tls            TLS for the name `localhost`; trust `certificate.ca_file`
    kdc, qop       Kerberos SASL as `principal`, with the QOP auth, auth-int or auth-conf
    password       version 4: SASL PLAIN, with this password for every user; client() cannot log in
    authorizer     version 4: a filter hook and a pre-event listener, which obey authorize()
    api_auth       only `event_readers` (short user names), and client(), may read the log
    event_ttl      the cleaner removes events after so many seconds; it runs each second in version 4,
                   but each minute in version 3, so prefer purge_events()

    Version 2 takes only `settings` and a `database` in PostgreSQL, where it makes its own schema.
    """

    name = "metastore"
    host = "localhost"

    def __init__(
        self,
        folder: Path | str,
        version: int = 4,
        *,
        settings: Mapping[str, object] | None = None,
        database: Database = DERBY,
        framed: bool = False,
        tls: bool = False,
        kdc: Kdc | None = None,
        qop: str = "auth",
        password: str | None = None,
        authorizer: bool = False,
        api_auth: bool = False,
        event_readers: Iterable[str] = (),
        event_ttl: int | None = None,
    ) -> None:
        super().__init__(folder)
        self.version = version
        self.database = database
        self.kdc = kdc
        self.uri = f"thrift://{self.host}:{self.port}"
        self.principal = kdc.principal(f"hive/{self.host}") if kdc else None
        self.certificate = Certificate(self.folder / "tls") if tls else None
        self._has_schema = not database.create_schema or version == 2
        self._hadoop_settings: dict[str, object] = {
            f"hadoop.proxyuser.{user}.hosts": "127.0.0.1" for user in (HiveClient.user, *event_readers)
        }
        if kdc:
            self._hadoop_settings["hadoop.security.authentication"] = "kerberos"
            self._hadoop_settings["hadoop.rpc.protection"] = _PROTECTIONS[qop]
        self.settings = self._basic_settings() | self._security_settings()
        self.settings["metastore.thrift.framed.transport.enabled"] = framed
        self.settings["hive.metastore.event.db.notification.api.auth"] = api_auth
        if event_ttl is not None:
            self.settings["metastore.event.db.listener.timetolive"] = f"{event_ttl}s"
            self.settings["metastore.event.db.listener.clean.interval"] = "1s"
        if password:
            self.settings |= _PASSWORD_SETTINGS | {"tests.password": password}
        if authorizer:
            self.settings |= _AUTHORIZER_SETTINGS
            self.authorize()
        self.settings.update(settings or {})

    def client(self) -> HiveClient:
        """Hive's own Java client for this metastore; a context manager."""
        login = [self.kdc.principal(HiveClient.user), self.kdc.keytab(HiveClient.user)] if self.kdc else []
        command = self._java("ClientMain", *login, heap="256m")
        return HiveClient(command, self.folder, self.version)

    def authorize(self, **rules: Iterable[str]) -> None:
        """Replace the authorizer's rules. Each is a list of names, as "db.table" or "db":

        hidden       listings leave these tables out
        unbatched    a call for several tables leaves them out
        denied       a call for one of them is refused
        unlistable   a listing of these databases is refused
        """
        lines = (f"{rule} {name}\n" for rule, names in rules.items() for name in names)
        self.folder.mkdir(parents=True, exist_ok=True)
        java.write_whole(self.folder / "rules", "".join(lines))

    def purge_events(self, older_than: int = 0) -> None:
        """Run Hive's cleaner once, on events at least `older_than` seconds old: by default, all."""
        spares_the_limit = self.version < 4  # Older ones keep an event of exactly that age.
        self.request("purge", older_than - 1 if spares_the_limit else older_than)

    def delete_events(self, first: int, last: int) -> None:
        """Delete the events with ids from `first` to `last`, both included."""
        self.execute(f'DELETE FROM "NOTIFICATION_LOG" WHERE "EVENT_ID" BETWEEN {first} AND {last}')

    def execute(self, sql: str) -> None:
        """Run one statement, with names in double quotes, on the running metastore's database."""
        self.request("execute", sql)

    def prepare(self) -> None:
        if self.version == 2:
            java.write_site_xml(self.folder / "conf/hive-site.xml", self._settings_for_hive_2())
        else:
            java.write_site_xml(self.folder / "conf/metastore-site.xml", self.settings)
        java.write_site_xml(self.folder / "conf/core-site.xml", self._hadoop_settings)
        java.write_whole(self.folder / "conf/log4j2.properties", java.LOGGING)
        if self._has_schema:
            return
        if self.database is DERBY:
            release = java.distribution(self._project).name.encode()
            template = java.cached(f"{self._project}-derby", release, self._create_schema)
            shutil.copytree(template / "derby", self.folder / "derby")
        else:
            self._create_schema(self.folder)
        self._has_schema = True

    def command(self) -> list[Any]:
        return self._java("MetastoreMain", "-p", self.port)

    def libraries(self) -> list[Path]:
        """The jars in the metastore's own distribution. Version 2 has none."""
        return sorted(java.distribution(self._project).glob("lib/*.jar")) if self.version > 2 else []

    @property
    def _project(self) -> str:
        return f"metastore{self.version}"

    def _java(self, main: str, *arguments: object, heap: str = "512m") -> list[str]:
        class_path = java.classpath(self._project, "metastore", "common", more_jars=self.libraries())
        properties = {
            "log4j.configurationFile": self.folder / "conf/log4j2.properties",
            "derby.locks.deadlockTimeout": 2,
        }
        if self.kdc:
            properties["java.security.krb5.conf"] = self.kdc.krb5_conf
        class_path = f"{self.folder / 'conf'}:{class_path}"
        return java.java_command(class_path, main, *arguments, heap=heap, properties=properties)

    def _create_schema(self, working_folder: Path) -> None:
        dialect, _ = _DIALECTS[self.database.scheme]
        command = self._java(_SCHEMA_TOOLS[self.version], "-dbType", dialect, "-initSchema")
        home = {"METASTORE_HOME": str(java.distribution(self._project))}
        run(command, cwd=working_folder, env=os.environ | home, input="")

    def _basic_settings(self) -> dict[str, object]:
        return {
            "javax.jdo.option.ConnectionURL": self.database.url,
            "javax.jdo.option.ConnectionDriverName": _DIALECTS[self.database.scheme][1],
            "javax.jdo.option.ConnectionUserName": self.database.user,
            "javax.jdo.option.ConnectionPassword": self.database.password,
            "metastore.warehouse.dir": f"file:{self.folder}/warehouse/managed",
            "metastore.warehouse.external.dir": f"file:{self.folder}/warehouse/external",
            "metastore.transactional.event.listeners": _LISTENERS[self.version],
            "metastore.server.min.threads": 4,
            # The defaults of these three need libraries that the class path lacks.
            "metastore.expression.proxy": f"{_HIVE}.DefaultPartitionExpressionProxy",
            "metastore.task.threads.always": f"{_HIVE}.events.EventCleanerTask",
            "metastore.task.threads.remote": f"{_HIVE}.events.EventCleanerTask",
            # For client(). Version 3 cannot shuffle its URIs on Java 17.
            "metastore.thrift.uris": self.uri,
            "metastore.thrift.uri.selection": "SEQUENTIAL",
            "metastore.connect.retries": 1,
            "metastore.client.connect.retry.delay": "0s",
        }

    def _settings_for_hive_2(self) -> dict[str, object]:
        """Hive 3 took "hive." off the names."""
        renamed = {f"hive.{k}" if k.startswith("metastore.") else k: v for k, v in self.settings.items()}
        del renamed["hive.metastore.expression.proxy"]  # This class path has the default one.
        return renamed | {
            "hive.metastore.uris": self.uri,
            "hive.metastore.schema.verification": False,
            # Not its constraints, which are stricter than those of Hive's own schema.
            "datanucleus.schema.autoCreateTables": True,
            "datanucleus.schema.autoCreateColumns": True,
        }

    def _security_settings(self) -> dict[str, object]:
        settings: dict[str, object] = {}
        if self.certificate:
            settings |= {
                "metastore.use.SSL": True,
                "metastore.keystore.path": self.certificate.keystore,
                "metastore.keystore.password": self.certificate.password,
                "metastore.truststore.path": self.certificate.truststore,
                "metastore.truststore.password": self.certificate.password,
            }
        if self.kdc:
            settings |= {
                "metastore.sasl.enabled": True,
                "metastore.kerberos.principal": self.principal,
                "metastore.kerberos.keytab.file": self.kdc.keytab(f"hive/{self.host}"),
            }
        return settings
