"""`sync`, `diff` and the cutover on Big SQL, with stand-ins for it and for the metastore."""

import pytest
from support.bigsql import hive_table

AB = ["a int", "b string"]
AXB = ["a int", "x date", "b string"]
DDL = r"^(CREATE|DROP|ALTER|GRANT|REVOKE|TRANSFER|CALL)(?! [A-Z ]+ hcatsync)"


class Warehouse:
    """A Hive that hcatsync and Big SQL both see."""

    def __init__(self, bigsql, metastore):
        self.bigsql, self.metastore = bigsql, metastore
        self.configure()

    def configure(self, **options):
        sink, source = self.bigsql.target.sink(**options), {"type": "notification-log"}
        self.bigsql.hcatsync.configure(sink, source=source, metastore=self.metastore.block)

    def define(self, name, columns):
        self.bigsql.server.hive[name] = hive_table(columns)
        (self.metastore.alter if name in self.metastore.tables else self.metastore.create)(name, columns)

    def drop(self, name):
        del self.bigsql.server.hive[name]
        self.metastore.drop(name)

    def __call__(self, *words, status=0):
        rows = self.bigsql.hcatsync(*words, "--format", "json", status=status).rows
        return {(row["objname"], row["objattrib"], row["status"]) for row in rows if row["objname"]}


@pytest.fixture
def warehouse(bigsql, stand_in):
    made = Warehouse(bigsql, stand_in)
    made.define("s.t", AB)
    made.define("s.u", AB)
    return made


def test_the_cutover_runs_no_ddl_and_then_follows_hive(bigsql, hcatsync, warehouse):
    bigsql.import_all()
    bigsql.server.edit(
        "UPDATE `SYSCAT.COLUMNS` SET LENGTH = 40 WHERE TYPENAME = 'VARCHAR'"
    )  # as ANALYZE does
    assert warehouse("sync", status=3) == {("t", None, "ERROR"), ("u", None, "ERROR")}

    warehouse.configure(adopt=True)
    assert warehouse("diff") == set()
    hcatsync.once()
    assert set(bigsql.target.registry()) == {"s.t", "s.u"} and not bigsql.server.sent(DDL)

    warehouse.configure()
    warehouse.drop("s.u")
    hcatsync.once()
    assert list(bigsql.columns()) == ["s.t"]


def test_exists_actions(bigsql, warehouse):
    def sync(exists, status=0):
        rows = warehouse("sync", "S", "T", "a", exists, "CONTINUE", status=status)
        return [status for *_, status in rows], bigsql.exists_actions()

    assert sync("MODIFY") == (["OK"], ["MODIFY"])
    bigsql.target.grant("s.t")
    assert sync("MODIFY") == (["SKIP"], [])
    assert sync("REPLACE") == (["OK"], ["REPLACE"])
    warehouse.define("s.t", AXB)
    assert sync("SKIP") == sync("ERROR") == (["SKIP"], [])
    assert sync("MODIFY", status=3) == (["ERROR"], [])
    assert sync("MODIFY_REPLACE") == (["OK"], ["MODIFY", "REPLACE"])
    assert bigsql.columns() == {"s.t": ["a", "x", "b"]} and bigsql.target.is_granted("s.t")


def test_ownership_and_the_warning_that_stop_cannot_roll_back(bigsql, hcatsync, warehouse):
    result = hcatsync("sync", "S", ".*", "a", "REPLACE", "STOP", "TRANSFER OWNERSHIP TO user1")
    assert "cannot roll back" in result.log
    assert bigsql.target.owner("s.t") == bigsql.target.owner("s.u") == "USER1"


def test_diff_reads_the_catalog_and_fix_repairs_it(bigsql, warehouse):
    warehouse.define("s.gone", AB)
    warehouse("sync")
    bigsql.target.query("DROP TABLE S.U")
    warehouse.define("s.t", ["a bigint", "c int"])
    warehouse.drop("s.gone")
    bigsql.server.statements.clear()
    found = warehouse("diff", status=3)
    assert {(name, column) for name, column, _ in found} >= {
        ("u", None),
        ("gone", None),
        *(("t", c) for c in "ABC"),
    }
    assert not bigsql.server.sent(DDL)

    warehouse("diff", "--fix")
    assert bigsql.columns() == {"s.t": ["a", "c"], "s.u": ["a", "b"]}
    bigsql.server.statements.clear()
    assert warehouse("diff", "--fix") == set() and not bigsql.server.sent(DDL)
