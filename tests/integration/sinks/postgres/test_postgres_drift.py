"""What the sink reports to `sync` and `diff`. The metastore is a stand-in."""

import pytest
from fakes.metastore import StandInMetastore
from support.targets import only

COLUMNS = [("a", "int", "the a"), "b string", "c date"]


@pytest.fixture
def metastore(hcatsync, target):
    with StandInMetastore() as metastore:
        hcatsync.configure(
            target.sink(readers=[{"match": "*", "role": "analyst"}]), metastore=metastore.block
        )
        yield metastore


def sync(hcatsync, *words, status=0):
    rows = hcatsync("sync", "--format", "json", *words, status=status).rows
    return {row["objname"]: row["status"] for row in rows if row["objname"]}


def diff(hcatsync, status):
    rows = hcatsync("diff", "--format", "json", status=status).rows
    return sorted((row["objname"], row["objattrib"] or "", row["status"]) for row in rows)


@only(["plain", "foreign"])
def test_diff_names_each_difference_and_a_fix_leaves_none(hcatsync, target, metastore):
    for name in ("same", "columns", "order", "grant", "missing", "extra"):
        metastore.create(f"s.{name}", COLUMNS)
    sync(hcatsync)
    assert diff(hcatsync, 0) == []

    metastore.drop("s.extra")
    target.query(
        f"""ALTER TABLE s.columns DROP c, ALTER b TYPE varchar(3), ADD mine int;
            COMMENT ON COLUMN s.columns.a IS NULL;
            ALTER TABLE s.order DROP b, ADD b text; REVOKE SELECT ON s.grant FROM analyst;
            DROP {"" if target.holds_rows else "FOREIGN"} TABLE s.missing"""
    )
    before = target.fingerprint()
    assert diff(hcatsync, 3) == [
        ("columns", "a", "DIFFERENT"),
        ("columns", "b", "DIFFERENT"),
        ("columns", "c", "MISSING"),
        ("extra", "", "LEFT_OVER"),
        ("grant", "", "DIFFERENT"),
        ("missing", "", "MISSING"),
        ("order", "", "DIFFERENT"),
    ]
    assert target.fingerprint() == before

    hcatsync("diff", "--fix")
    before = target.fingerprint()
    assert diff(hcatsync, 0) == []
    assert set(sync(hcatsync).values()) == {"SKIP"}
    assert target.fingerprint() == before


@only(["plain"])
def test_every_table_gets_a_row_under_each_action(hcatsync, target, metastore):
    metastore.create("s.same", COLUMNS)
    metastore.create("s.grown", COLUMNS)
    metastore.create("s.odd", ["a decfloat"])
    assert sync(hcatsync) == {"same": "OK", "grown": "OK", "odd": "WARN"}
    metastore.drop("s.odd")
    metastore.alter("s.grown", [*COLUMNS, "d int"])
    assert sync(hcatsync, "--exists", "SKIP") == {"same": "SKIP", "grown": "SKIP"}
    assert "ERROR" in sync(hcatsync, "--exists", "ERROR", "--on-error", "STOP", status=3).values()
    assert sync(hcatsync) == {"same": "SKIP", "grown": "OK"}

    identity = target.query("SELECT 's.same'::regclass::oid")
    assert sync(hcatsync, "--exists", "REPLACE") == {"same": "OK", "grown": "OK"}
    assert target.query("SELECT 's.same'::regclass::oid") != identity and target.is_granted("s.same")


@only(["plain"])
def test_an_order_that_rows_forced_is_no_drift(hcatsync, target, metastore):
    metastore.create("s.t", COLUMNS)
    sync(hcatsync)
    target.insert("s.t", a=1)
    metastore.alter("s.t", ["first int", *COLUMNS])
    assert sync(hcatsync, status=3) == {"t": "ERROR"}
    assert sync(hcatsync, "--exists", "MODIFY_REPLACE") == {"t": "WARN"}
    assert sync(hcatsync) == {"t": "SKIP"}
    assert diff(hcatsync, 0) == []
