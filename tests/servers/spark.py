"""Spark 3.5.7's real Thrift server, which speaks HiveServer2's protocol, for Iceberg or Delta tables.

    with Metastore(folder, version=3) as metastore, Spark(folder, metastore, "delta") as server:
        with server.jdbc() as spark:
            spark.query("CREATE TABLE orders (id bigint) USING delta")
        ...  # point the product at server.uri

It asks for no login (NOSASL), and keeps New York's time, so that a client which leans on UTC shows it.
The Python that runs it must have pip, which installs Spark.
"""

import sys
from pathlib import Path
from typing import Any

from . import java
from .hiveserver2 import Jdbc
from .metastore import Metastore
from .process import LOOPBACK, Server, run

_PACKAGE = "pyspark==3.5.7"
_MAIN = "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"
# Each format puts a catalog of its own in front of the metastore, and a server can have only one there.
_FORMATS = {
    "iceberg": {
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.spark_catalog": "org.apache.iceberg.spark.SparkSessionCatalog",
        "spark.sql.catalog.spark_catalog.type": "hive",
    },
    "delta": {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.catalog.update.enabled": "true",  # or the metastore gets no columns
        "spark.databricks.delta.snapshotPartitions": 1,
    },
}


def _jars() -> list[Path]:
    def install(folder: Path) -> None:
        run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, _PACKAGE])

    return sorted(java.cached("pyspark", _PACKAGE.encode(), install).glob("pyspark/jars/*.jar"))


class Spark(Server):
    """Clients connect to `uri`. `table_format` is iceberg or delta; plain Spark tables work with either."""

    name = "spark"
    host = "localhost"
    stop_timeout = 0.1  # It holds nothing that a kill loses.

    def __init__(self, folder: Path | str, metastore: Metastore, table_format: str) -> None:
        super().__init__(folder)
        self.uri = f"thrift://{self.host}:{self.port}"
        self._hive_settings = {
            "hive.metastore.uris": metastore.uri,
            "hive.exec.scratchdir": f"file:{self.folder}/scratch",
            "hive.server2.thrift.bind.host": LOOPBACK,
            "hive.server2.thrift.port": self.port,
            "hive.server2.authentication": "NOSASL",
            "hive.server2.enable.doAs": False,
            "hive.server2.logging.operation.enabled": False,
        }
        self.settings = _FORMATS[table_format] | {
            "spark.master": "local[2]",
            "spark.driver.host": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": 2,
            # Or it refuses to write old dates.
            "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
            "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
            "spark.sql.warehouse.dir": metastore.settings["metastore.warehouse.dir"],
        }

    def jdbc(self) -> Jdbc:
        """Through the driver that comes with Spark, which is Hive 2.3's."""
        url = f"jdbc:hive2://{self.host}:{self.port}/default;auth=noSasl"
        return Jdbc(self._java("JdbcMain", url, "etl", "", heap="384m"), self.folder)

    def prepare(self) -> None:
        (self.folder / "tmp").mkdir(exist_ok=True)
        java.write_site_xml(self.folder / "spark-conf/hive-site.xml", self._hive_settings)
        java.write_whole(self.folder / "spark-conf/log4j2.properties", java.LOGGING)

    def environment(self) -> dict[str, str]:
        return {"SPARK_LOCAL_IP": LOOPBACK}

    def command(self) -> list[Any]:
        return self._java(_MAIN, heap="2g", time_zone="America/New_York")

    def _java(self, main: str, *arguments: object, heap: str, time_zone: str = "UTC") -> list[str]:
        class_path = f"{self.folder / 'spark-conf'}:{java.classpath('spark', 'jdbc', more_jars=_jars())}"
        properties = self.settings | {"java.io.tmpdir": self.folder / "tmp", "user.timezone": time_zone}
        return java.java_command(class_path, main, *arguments, heap=heap, properties=properties)
