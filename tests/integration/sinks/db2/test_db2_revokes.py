"""What somebody revoked by hand stays revoked, on the stand-ins for Db2 and for Big SQL."""

from support.access import may, table
from support.bigsql import hive_table
from support.targets import only

GRANTED = {"hive_grants": [may("ann", "select", "insert")]}
STEPS = [  # the table's name, its columns, and its former name
    ("t", "a b", None),
    ("t", "first a b", None),
    ("u", "first a b", "t"),
    ("u", None, None),
    ("u", "a b", None),
]


def change(name, columns, former):
    if not columns:
        return [{"change": "drop_table", "database": "s", "table": name}]
    parts = {"former": {"table": former}} if former else {}
    return table(
        table=name, columns=[{"name": each, "type": "int"} for each in columns.split()], **parts, **GRANTED
    )


def check_revoke(mirror, in_hive):
    target = mirror.target
    mirror.configure(import_grants="hive")
    for number, (name, columns, former) in enumerate([STEPS[0], *STEPS]):
        in_hive.clear()
        if columns:
            in_hive[f"s.{name}"] = hive_table([f"{each} int" for each in columns.split()])
        mirror.hcatsync.once(change(name, columns, former))
        if number == 0:
            target.query("REVOKE SELECT ON TABLE S.T FROM USER ANN")
        if columns:
            assert target.grants(f"s.{name}") == {"U:ANN": "NYNN"}, (name, columns)
    mirror.configure()
    mirror.sync()
    assert target.grants("s.u") == {}


@only(["db2-stand-in"])
def test_in_db2(hive):
    check_revoke(hive, {})


def test_in_big_sql_which_replaces_its_tables(bigsql):
    check_revoke(bigsql, bigsql.server.hive)
    assert "REPLACE" in bigsql.exists_actions()


def test_a_kept_table_loses_its_grants_to_another_owners(bigsql):
    target = bigsql.target
    bigsql.configure(on_drop="keep")
    bigsql.start_with({"s.t": ["a int", "b int"]})
    target.grant("s.t")
    target.query("GRANT UPDATE (B) ON TABLE S.T TO GROUP STAFF")
    bigsql.drop("s.t")
    bigsql.create("s.t", ["a int", "b int"], owner="bob")
    bigsql.sync()
    assert target.grants("s.t") == {}
    assert target.of_table("SELECT 1 FROM SYSCAT.COLAUTH WHERE ?", "s.t") == []
