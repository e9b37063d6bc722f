"""What PostgreSQL's users build on our tables survives, or parks the change."""

import pytest
from support.targets import only

BEFORE = ["a int", "b string"]
INSERTED = ["a int", "x int", "b string"]

pytestmark = only(["plain"])


def belongings(postgres):
    """Owners, grants, options and comments in the schemas s and mine."""
    return postgres.query(
        """SELECT c.oid::regclass::text, relowner::regrole::text, reloptions, obj_description(c.oid),
             ARRAY(SELECT unnest(coalesce(relacl, acldefault('r', relowner)))::text ORDER BY 1),
             ARRAY(SELECT format('%s %s %s', attname, attacl, col_description(c.oid, attnum))
                   FROM pg_attribute WHERE attrelid = c.oid AND attname IN ('a', 'b') ORDER BY 1)
           FROM pg_class c WHERE relnamespace::regnamespace::text IN ('s', 'mine') ORDER BY 1"""
    )


@pytest.mark.parametrize("after", [INSERTED, ["a bigint", "b varchar(9)"]], ids=["inserted", "retyped"])
def test_owners_grants_options_and_comments_survive(hive, postgres, member, after):
    hive.start_with({"s.t": BEFORE, "s.u": BEFORE})
    postgres.query(
        f"""CREATE SCHEMA mine; GRANT ALL ON SCHEMA mine TO {member};
            GRANT SELECT (a), UPDATE (b) ON s.t TO analyst; GRANT INSERT ON s.t TO etl WITH GRANT OPTION;
            GRANT SELECT ON s.t TO PUBLIC;
            CREATE VIEW mine."z 1" (b, a) WITH (security_barrier) AS SELECT b, a FROM s.t
              WHERE b <> 'it''s \\' WITH LOCAL CHECK OPTION;
            CREATE VIEW mine.both AS SELECT t.a, u.b FROM s.t JOIN s.u USING (b) JOIN mine."z 1" USING (b);
            CREATE VIEW mine.above AS SELECT a FROM mine.both;
            COMMENT ON VIEW mine.both IS 'o''clock'; COMMENT ON COLUMN mine.both.a IS 'the a';
            GRANT SELECT (b) ON mine.both TO analyst WITH GRANT OPTION; GRANT SELECT ON mine.both TO {member};
            ALTER VIEW mine.above OWNER TO {member}; GRANT SELECT ON mine.above TO sync;
            ALTER DEFAULT PRIVILEGES GRANT DELETE ON TABLES TO analyst"""
    )
    postgres.query(f"ALTER TABLE s.t OWNER TO {member}", role="postgres")
    before = belongings(postgres)
    hive.alter("s.t", after)
    hive.alter("s.u", after)
    hive.sync()
    hive.assert_tables({"s.t": after, "s.u": after})
    assert belongings(postgres) == before
    assert postgres.query("SELECT has_schema_privilege(%s, 's', 'CREATE')", member) == [(False,)]
    postgres.query(
        "INSERT INTO s.t (a, b) VALUES (1, 'x'), (2, 'it''s \\'); INSERT INTO s.u SELECT * FROM s.t"
    )
    assert postgres.query("SELECT * FROM mine.above", role="postgres") == [(1,)]


OBSTACLES = {
    "CREATE INDEX mine ON {}(a)": "index s.mine",
    "ALTER TABLE {} ADD CONSTRAINT my_key UNIQUE (a)": "my_key",
    "ALTER TABLE {} ADD CONSTRAINT my_check CHECK (a > 0)": "my_check",
    "ALTER TABLE {} ALTER a SET DEFAULT 1": "default value",
    "ALTER TABLE {} ALTER a SET STATISTICS 5": "settings of column a",
    "ALTER TABLE {} ALTER b SET (n_distinct = 5)": "settings of column b",
    "ALTER TABLE {} ENABLE ROW LEVEL SECURITY": "row security",
    "ALTER TABLE {} SET (fillfactor = 50)": "storage settings",
    "CREATE POLICY my_policy ON {} USING (true)": "my_policy",
    "CREATE TRIGGER my_trigger BEFORE UPDATE ON {} FOR EACH ROW"
    " EXECUTE FUNCTION suppress_redundant_updates_trigger()": "my_trigger",
    "CREATE MATERIALIZED VIEW s.frozen AS SELECT a FROM {}": "materialized view s.frozen",
    "CREATE FUNCTION s.f({}) RETURNS int LANGUAGE sql AS 'SELECT 1'": "function s.f",
    "CREATE VIEW s.ruled AS SELECT a FROM {};"
    "CREATE RULE my_rule AS ON INSERT TO s.ruled DO INSTEAD NOTHING": "my_rule",
    "CREATE VIEW s.theirs AS SELECT a FROM {};"
    "RESET ROLE; ALTER VIEW s.theirs OWNER TO analyst": "view s.theirs",
}


def test_what_cannot_be_restored_parks_the_rebuild(hive, postgres):
    names = [f"s.t{number}" for number in range(len(OBSTACLES))]
    hive.start_with(dict.fromkeys([*names, "s.free"], BEFORE))
    for name, statement in zip(names, OBSTACLES, strict=True):
        postgres.query(f"SET ROLE sync; {statement.format(name)}", role="postgres")
        hive.alter(name, INSERTED)
    hive.alter("s.free", INSERTED)
    before = belongings(postgres)
    parked = hive.parked()
    assert [
        named for name, named in zip(names, OBSTACLES.values(), strict=True) if named not in parked[name]
    ] == []
    assert belongings(postgres) == before
    assert postgres.tables()["s.free"] == hive.target.shape(INSERTED)


def test_a_retype_minds_only_what_reads_the_column(hive, postgres):
    hive.start_with({"s.t": BEFORE, "s.u": BEFORE})
    postgres.query(
        "CREATE INDEX mine ON s.t (a); CREATE MATERIALIZED VIEW s.frozen AS SELECT b FROM s.t;"
        "CREATE VIEW s.sums AS SELECT a + 1 AS next FROM s.u"
    )
    hive.alter("s.t", ["a bigint", "b string"])
    hive.alter("s.u", ["a string", "b string"])
    [(name, reason)] = hive.parked().items()
    assert name == "s.u" and "view s.sums" in reason
    hive.assert_tables({"s.t": ["a bigint", "b string"], "s.u": BEFORE})
    assert postgres.query("SELECT 's.mine'::regclass::text, count(*) FROM s.sums") == [("s.mine", 0)]


def test_rows_that_row_security_hides_are_not_dropped(hive, postgres, target):
    hive.start_with({"s.t": BEFORE})
    target.insert("s.t", a=1)
    postgres.query("ALTER TABLE s.t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    hive.alter("s.t", BEFORE[1:])
    assert "row-level security" in hive.parked()["s.t"]
    assert postgres.query("SELECT a FROM s.t", role="postgres") == [(1,)]


def test_a_row_that_is_not_yet_committed_is_not_dropped(hive, postgres, target):
    hive.start_with({"s.t": BEFORE})
    target.query("BEGIN; INSERT INTO s.t VALUES (1)")
    hive.drop("s.t")
    assert "lock" in hive.parked()["s.t"]
    target.query("COMMIT")
    assert target.rows("s.t", "a") == [(1,)]


def test_dropped_columns_count_against_the_limit(hive, target):
    wide = [f"c{number} int" for number in range(1599)]
    hive.start_with({"s.t": wide})
    target.insert("s.t", c0=7)
    target.create_view("mine.v", "s.t", "c0")
    for columns in (wide[:-20], [*wide[:-20], "x int", "y int"]):
        hive.alter("s.t", columns)
        hive.sync()
        hive.assert_tables({"s.t": columns})
    assert target.rows("mine.v", "c0") == [(7,)]


def test_our_tables_are_still_ours_after_a_dump_and_restore(hive, hcatsync, postgres):
    hive.start_with({"s.ours": BEFORE, "s.replaced": BEFORE})
    postgres.query("DROP TABLE s.replaced; CREATE TABLE s.replaced (mine int)")
    copy = postgres.copy()
    hcatsync.configure({"type": "postgres", "dsn": copy.dsn})
    hive.drop("s.ours")
    hive.drop("s.replaced")
    hive.sync()
    assert copy.tables() == {"s.replaced": [("mine", "integer")]}


@pytest.mark.parametrize("loaded", ["s.t", "s.new", None])
def test_a_rename_onto_a_parked_drop_keeps_the_names_views_and_grants(hive, target, loaded):
    hive.start_with({"s.t": BEFORE, "s.new": BEFORE})
    target.create_view("mine.v", "s.t", "a")
    target.grant("s.t")
    if loaded:
        target.insert(loaded, a=1)
    hive.drop("s.t")
    assert list(hive.parked()) == ["s.t"]
    hive.rename("s.new", "s.t", [*BEFORE, "c int"])
    hive.sync()
    hive.assert_tables({"s.t": [*BEFORE, "c int"]})
    assert target.rows("mine.v", "a") == ([(1,)] if loaded else []) and target.is_granted("s.t")


def test_what_the_user_built_parks_a_drop_and_row_security_always_does(hive, target):
    hive.start_with({"s.guarded": ["a int"], "s.indexed": ["a int"], "s.keyed": ["a int", "b int"]})
    target.query(
        """ALTER TABLE s.guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON s.guarded USING (a < 10);
           CREATE INDEX mine ON s.indexed (a); ALTER TABLE s.keyed ADD UNIQUE (a, b)"""
    )
    hive.drop("s.guarded")
    hive.drop("s.indexed")
    hive.alter("s.keyed", ["a int"])
    parked = hive.parked()
    assert "index s.mine" in parked["s.indexed"] and 'unique ("a", "b")' in parked["s.keyed"]
    assert target.query("SELECT count(*) FROM pg_indexes WHERE schemaname = 's'") == [(2,)]

    hive.configure(allow_data_loss=True)
    log = hive.sync(status=3)
    assert "gone with s.indexed: index s.mine" in log
    assert 'gone with column b: the constraint unique ("a", "b")' in log
    assert "in the way: its row security" in hive.parked()["s.guarded"]
    hive.start_with({"s.guarded": ["a int"]})
    assert target.query("SELECT policyname FROM pg_policies") == [("few",)]


@pytest.mark.parametrize("on_drop", ["drop", "keep"])
@pytest.mark.parametrize("by_rename", [False, True])
def test_another_owner_does_not_gain_the_rows_of_a_dropped_table(hive, target, member, on_drop, by_rename):
    owner = "SELECT tableowner FROM pg_tables WHERE tablename = 'pay'"
    hive.configure(owner="HIVEOWNER", on_drop=on_drop)
    hive.create("s.pay", ["a int"], owner="sync")
    hive.sync()
    target.insert("s.pay", a=1)
    hive.drop("s.pay")
    hive.create("s.bait" if by_rename else "s.pay", ["a int"], owner=member)
    if by_rename:
        hive.rename("s.bait", "s.pay", ["a int"], owner=member)
    assert "another owner" in hive.parked()["s.pay"]
    assert target.query(owner) == [("sync",)]
    target.delete_rows("s.pay")
    hive.sync()
    assert target.query(owner) == [(member,)]


def rename_onto_dropped_rows(hive, target, granted, owner):
    hive.create("s.pay", ["a int"], owner="alice")
    hive.create("s.new", ["a int"], owner=owner)
    hive.sync()
    target.insert("s.pay", a=1)
    for name in granted:
        target.grant(name)
    hive.drop("s.pay")
    hive.rename("s.new", "s.pay", ["a int"], owner=owner)


@pytest.mark.parametrize("on_drop", ["drop", "keep"])
@pytest.mark.parametrize("granted", [["s.new"], ["s.pay"]])
def test_the_rows_of_a_dropped_table_do_not_pass_to_another_owners(hive, target, on_drop, granted):
    hive.configure(on_drop=on_drop)
    rename_onto_dropped_rows(hive, target, granted, "bob")
    assert "another owner" in hive.parked()["s.pay"]
    assert target.is_granted("s.pay") == ("s.pay" in granted)
    target.delete_rows("s.pay")
    hive.sync()
    assert target.is_granted("s.pay") == ("s.new" in granted)


@pytest.mark.parametrize("granted", [["s.new"], []])
def test_a_rename_onto_dropped_rows_holds_if_its_owner_is_the_same(hive, target, granted):
    rename_onto_dropped_rows(hive, target, granted, "alice")
    hive.sync()
    assert target.query("SELECT a FROM s.pay") == [(1,)]
    assert target.is_granted("s.pay") == bool(granted)
