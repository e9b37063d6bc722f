"""What the planner sends to Hive, and what it keeps. Planning contacts no server, so there is none."""

import types

import psycopg2
import pytest
from servers.process import free_port
from support.fdw import add_server, literal
from support.plans import GENERIC, foreign_scans, nodes, plan_of
from support.random_queries import COLLATION


@pytest.fixture
def db(fdw):
    add_server(fdw, types.SimpleNamespace(uri=f"thrift://127.0.0.1:{free_port()}"))
    fdw.query(
        f"""{COLLATION};
            CREATE FOREIGN TABLE t (
                i integer, gone integer, si smallint, bi bigint, n numeric(5,2), wide numeric(38,0),
                b boolean, f real, d float8, s text, en text COLLATE "en-x-icu",
                ci text COLLATE ignoring_case, v varchar(3), c char(3), dt date, ts timestamp,
                tz timestamptz, j jsonb
            ) SERVER hive OPTIONS (database 'db');
            ALTER TABLE t DROP gone;
            CREATE FOREIGN TABLE u (a integer OPTIONS (column_name 'A a'), gone integer, z bigint)
                SERVER hive OPTIONS (database 'db');
            ALTER TABLE u DROP gone"""
    )
    return fdw


def scan_of(db, query, setup="", role="sync"):
    (scan,) = foreign_scans(plan_of(db, query, setup, role=role))
    return scan


def after_table(scan):
    return scan["Remote SQL"].partition(" FROM `db`.`t`")[2].strip()


def where(db, condition, setup=""):
    """What Hive is sent, and whether the plan keeps a filter."""
    scan = scan_of(db, f"SELECT 1 FROM t WHERE {condition}", setup)
    return after_table(scan).removeprefix("WHERE "), "Filter" in scan


def test_only_the_columns_that_are_used_are_asked_for_by_name(db):
    expected = {
        "z FROM u": "`z`",
        "z FROM u WHERE a % 2 = 0": "`A a`, `z`",
        "u FROM u": "`A a`, `z`",
        "* FROM u": "`A a`, `z`",
        "7 FROM u": "1",
        "ctid, xmin, tableoid FROM u": "1",
    }
    got = {query: scan_of(db, f"SELECT {query}")["Remote SQL"] for query in expected}
    assert got == {query: f"SELECT {columns} FROM `db`.`u`" for query, columns in expected.items()}


def test_conditions_are_sent_with_literals_that_fit_the_column(db):
    expected = {
        "i <> 1 AND (5 < bi OR NOT b)": "`i` <> 1 AND (`bi` > 5L OR `b` = FALSE)",
        "NOT (i < 1 OR s IS NULL)": "`i` >= 1 AND `s` IS NOT NULL",
        "b IS NOT TRUE": "(`b` = FALSE OR `b` IS NULL)",
        "i < 1.5": "`i` <= 1",
        "i >= -1.5": "`i` > -2",
        "i = 1.5": "FALSE",
        "si <> 32768": "`si` IS NOT NULL",
        "bi = -9223372036854775808": "`bi` = (-9223372036854775807L - 1L)",
        "bi > 4294967296": "`bi` > 4294967296L",
        "bi < 4294967296": "greatest(`bi`, `bi`) < 4294967296L",
        "n > 15": "`n` > 15.00BD",
        "n <= 0.005": "`n` <= 0.00BD",
        "n > 1000": "FALSE",
        "wide < 1e38": "`wide` IS NOT NULL",
        "n < 'NaN'": "`n` IS NOT NULL",
        "d < 0.1": "(`d` + 0D) < 0.1D",
        "d >= '-0'": "((`d` + 0D) >= 0D OR CAST(`d` AS STRING) = 'NaN')",
        "i IN (1, NULL, 2.5, 3)": "`i` IN (1, 3)",
        "i NOT IN (1, 2)": "`i` NOT IN (1, 2)",
        "i NOT IN (1, NULL)": "FALSE",
        "i <> ALL ('{}')": "",
        "en = 'é語'": "`en` = 'é語'",
        "en IN ('a', '😀')": "greatest(`en`, `en`) IN ('a', '😀')",
        "en = '\uffff'": r"greatest(`en`, `en`) = '\uffff'",
        "s >= 'a'": "`s` >= 'a'",
        "en COLLATE \"C\" < 'a'": "`en` < 'a'",
        "v = 'abcd'": "CAST(`v` AS STRING) = 'abcd'",
        "c = 'a  '": "rtrim(CAST(`c` AS STRING)) = 'a'",
        r"en LIKE 'a\_%'": "instr(`en`, 'a_') = 1",
        "s LIKE '%a%'": "instr(`s`, 'a') > 0",
        "dt = '2024-02-29'": "`dt` = DATE '2024-02-29'",
        "dt >= timestamp '2024-02-29 00:00:01'": "`dt` > DATE '2024-02-29'",
        "dt < 'infinity'": "`dt` IS NOT NULL",
        "ts > date '1000-01-01'": "(greatest(`ts`, `ts`) > TIMESTAMP '1000-01-01 00:00:00')",
        "ts = '1969-12-31 23:59:59.000001'": "(greatest(`ts`, `ts`) = TIMESTAMP '1969-12-31 23:59:59.000001'"
        " AND `ts` >= TIMESTAMP '1969-12-29 23:59:59.000001'"
        " AND `ts` <= TIMESTAMP '1970-01-02 23:59:59.000001')",
        "tz IS NULL": "greatest(`tz`, `tz`) IS NULL",
        "dt = current_date - 1": "`dt` = ?",
        "i = (SELECT 1)": "`i` = ?",
    }
    setup = "SET datestyle = 'SQL, YMD'; SET timezone = 'Asia/Tokyo'; SET extra_float_digits = -15"
    assert {text: where(db, text, setup) for text in expected} == {t: (s, False) for t, s in expected.items()}


def test_what_could_mean_something_else_in_hive_stays_local(db):
    db.query(
        """CREATE FUNCTION same(integer, integer) RETURNS boolean IMMUTABLE LANGUAGE plpgsql
               AS 'BEGIN RETURN true; END';
           CREATE OPERATOR public.= (LEFTARG = integer, RIGHTARG = integer, FUNCTION = same)"""
    )
    conditions = [
        *[
            "7 / i = 3",
            "i + 1 > 5",
            "bi::integer = 1",
            "i = 1::float8",
            "i = bi",
            "i = (random() * 9)::integer",
        ],
        *["f = 1", "d = 'NaN'", "d < 'Infinity'", "tz > '2024-01-01'", "j IS NULL", "j = '1'", "t IS NULL"],
        *[
            "en < 'b'",
            "ci = 'a'",
            "ci IN ('a', 'b')",
            "s = 'a' COLLATE ignoring_case",
            "s < 'é'",
            "s < '\uffff'",
        ],
        *[
            "v = 'a'::char(3)",
            "s ILIKE 'a%'",
            "s LIKE 'a_'",
            "s LIKE 'a%b'",
            "s NOT LIKE 'a%'",
            "c LIKE 'a%'",
        ],
        *["dt > '0001-12-31 BC'", "ts < '10000-01-01'", "ts = timestamptz '2024-01-01'", "ctid = '(0,1)'"],
        *["i = 1 OR i / 2 = 3", "i OPERATOR(public.=) 1", "i = ALL ('{1,2}')", "(i = 1) IS NOT TRUE"],
    ]
    assert {text: where(db, text) for text in conditions} == dict.fromkeys(conditions, ("", True))


def test_a_wider_condition_is_sent_and_the_exact_one_kept(db):
    expected = {
        "i = 1 OR (i = 2 AND s ILIKE 'a')": "(`i` = 1 OR `i` = 2)",
        "s LIKE '%a'": "instr(`s`, 'a') > 0",
        "dt > timestamptz '2024-03-10 00:00Z'": "`dt` > DATE '2024-03-08'",
        "dt <= timestamptz '2024-03-10 00:00Z'": "`dt` <= DATE '2024-03-12'",
        "dt > now() - interval '7 days'": "`dt` > ?",
    }
    assert {text: where(db, text) for text in expected} == {t: (s, True) for t, s in expected.items()}


def test_a_string_stays_a_string(db):
    text = literal("${env:X}\\' --\n;")
    assert where(db, f"s = {text}") == (
        r"greatest(`s`, `s`) = '\u0024{env:X}\u005c\u0027 --\u000a\u003b'",
        False,
    )


def test_a_condition_that_is_too_long_for_hive_stays_local(db):
    numbers = ", ".join(map(str, range(1000)))
    assert where(db, f"i IN ({numbers})") == (f"`i` IN ({numbers})", False)
    assert where(db, f"i IN ({', '.join(map(str, range(50000)))}) AND b") == ("`b` = TRUE", True)
    assert where(db, " OR ".join(f"bi = {n} AND i = {n}" for n in range(1000))) == ("", True)


def test_a_limit_is_sent_only_if_hive_chooses_the_rows(db):
    expected = {
        "i FROM t LIMIT 5": "LIMIT 5",
        "i FROM t WHERE b LIMIT 5 OFFSET 2": "WHERE `b` = TRUE LIMIT 7",
        "i FROM t LIMIT (SELECT 5)": "LIMIT ?",
        "i FROM t LIMIT 2147483647 OFFSET 1": "",
        "i FROM t LIMIT NULL OFFSET 1": "",
        "i FROM t LIMIT random() * 5": "",
        "i FROM t WHERE i / 2 = 1 LIMIT 5": "",
        "i FROM t ORDER BY i LIMIT 5": "",
        "DISTINCT i FROM t LIMIT 5": "",
        "avg(i) FROM t LIMIT 5": "",
        "f FROM t GROUP BY f LIMIT 5": "",
        "count(*) OVER () FROM t LIMIT 5": "",
        "generate_series(1, i) FROM t LIMIT 5": "",
        "i FROM t JOIN pg_class ON relpages = i LIMIT 5": "",
    }
    assert {query: after_table(scan_of(db, f"SELECT {query}")) for query in expected} == expected


def test_exact_aggregates_are_computed_by_hive(db):
    expected = {
        "count(*), count(f), count(1) FROM t": "count(*), count(`f`), count(*) FROM `db`.`t`",
        "max(i) - min(i), sum(i) FROM t": "max(`i`), min(`i`), sum(`i`) FROM `db`.`t`",
        "count(*) FROM t WHERE dt = current_date": "count(*) FROM `db`.`t` WHERE `dt` = ?",
        "count(*) FROM t WHERE i = ANY (ARRAY(SELECT 1))": "count(*) FROM `db`.`t` WHERE `i` IN (?)",
        "sum(bi) FROM t": "sum(CAST(`bi` AS DECIMAL(38,0))) FROM `db`.`t`",
        "i FROM t GROUP BY i, b HAVING count(*) > 1": "`i`, `b`, count(*) FROM `db`.`t` GROUP BY `i`, `b`",
    }
    got = {query: scan_of(db, f"SELECT {query}")["Remote SQL"] for query in expected}
    assert got == {query: f"SELECT {sent}" for query, sent in expected.items()}


def test_other_aggregates_are_computed_here(db):
    queries = [
        *(
            f"{call} FROM t"
            for call in ["sum(wide)", "sum(d)", "max(d)", "min(f)", "avg(i)", "max(en)", "max(c)"]
        ),
        *(f"{call} FROM t" for call in ["max(tz)", "count(j)", "count(t)", "sum(i + 1)", "sum(i::bigint)"]),
        *(f"{call} FROM t" for call in ["sum(DISTINCT i)", "count(*) FILTER (WHERE b)", "count(NULL)"]),
        *(f"count(*) FROM t GROUP BY {key}" for key in ["d", "ci", "tz", "j", "i / 2", "ROLLUP (i)"]),
        *(f"count(*) FROM t WHERE {test}" for test in ["i / 2 = 1", "random() < 0.5", "dt > now()"]),
    ]
    assert [query for query in queries if "Relations" in scan_of(db, f"SELECT {query}")] == []


def test_parameters_of_a_generic_plan_are_sent(db):
    prepare = "PREPARE p(date, integer[], bigint) AS SELECT 1 FROM t WHERE dt = $1 AND i = ANY ($2) LIMIT $3"
    scan = scan_of(db, "EXECUTE p('2024-01-01', '{1}', 5)", f"{GENERIC}; {prepare}")
    assert after_table(scan) == "WHERE `i` IN (?) AND `dt` = ? LIMIT ?"


def test_a_join_sends_no_statement_for_each_row(db):
    db.query("CREATE TABLE few AS SELECT generate_series(1, 3) AS k; ANALYZE few")
    for query in ["few JOIN t ON i = k", "few, LATERAL (SELECT s FROM t WHERE i = k) x", "u JOIN t ON i = a"]:
        plan = plan_of(db, f"SELECT 1 FROM {query}")
        assert "Nested Loop" not in [node["Node Type"] for node in nodes(plan)]
        assert not any("WHERE" in scan["Remote SQL"] for scan in foreign_scans(plan))


def test_the_estimate_follows_the_row_count_of_analyze(db):
    db.query("UPDATE pg_class SET reltuples = 5e6, relpages = 1000 WHERE relname = 't'", role="postgres")
    assert scan_of(db, "SELECT i FROM t")["Plan Rows"] == 5_000_000


def test_a_condition_that_could_leak_waits_for_a_policy(db):
    db.query(
        """CREATE TABLE guarded (i integer, n numeric(5,2), s text) PARTITION BY LIST (i);
           CREATE FOREIGN TABLE part PARTITION OF guarded DEFAULT
               SERVER hive OPTIONS (database 'db', "table" 't');
           ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
           CREATE POLICY even ON guarded USING (i / 2 * 2 = i);
           CREATE VIEW barrier WITH (security_barrier) AS SELECT i, n, s FROM t WHERE i / 2 * 2 = i;
           GRANT SELECT ON guarded, barrier TO analyst"""
    )
    for name in ("guarded", "barrier"):
        scan = scan_of(db, f"SELECT count(*) FROM {name} WHERE s = 'a' AND n > 1 LIMIT 1", role="analyst")
        assert after_table(scan) == "WHERE `s` = 'a'"
        assert "/ 2" in scan["Filter"]


def test_writes_are_refused(db):
    for statement, verb in [
        ("INSERT INTO u VALUES (1)", "insert into"),
        ("UPDATE u SET a = 1 WHERE z = 2", "update"),
        ("DELETE FROM u", "delete from"),
        ("TRUNCATE u", "truncate"),
    ]:
        with pytest.raises(psycopg2.Error, match=f'cannot {verb} foreign table "u"'):
            db.query(statement)
