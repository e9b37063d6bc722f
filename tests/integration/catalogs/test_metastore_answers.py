"""Answers that leave a table out, or hold another's, from a stand-in for the metastore."""

import pytest
from fakes.metastore import NoSuchObjectException
from support.following import ID, follow
from support.thrift_binary import list_of

BEFORE_HIVE_2_3 = {"get_table_req", "get_table_objects_by_name_req"}


def errors(result):
    return {row["objname"].lower(): row["details"] for row in result.rows if row["status"] == "ERROR"}


def texts(**fields):
    return {int(name[1:]): {"str": text} for name, text in fields.items()}


@pytest.mark.parametrize("lacks", [set(), BEFORE_HIVE_2_3], ids=["2.3", "older"])
def test_a_table_that_a_batch_leaves_out_is_fetched_or_reported(hcatsync, postgres, stand_in, lacks):
    for name in ("usual", "left_out", "refused"):
        stand_in.create(f"sales.{name}")
    stand_in.lacks = lacks
    stand_in.unbatched = {"sales.left_out", "sales.refused"}
    stand_in.unreadable = {"sales.refused"}
    follow(hcatsync, postgres, stand_in.block)
    assert errors(hcatsync("sync", "--format", "json", status=3)).keys() == {"refused"}
    assert postgres.tables() == {"sales.usual": ID, "sales.left_out": ID}


def test_a_table_is_asked_for_as_it_is_listed(hcatsync, postgres, stand_in):
    stand_in.create("remote.ORDERS")
    follow(hcatsync, postgres, stand_in.block)
    hcatsync("sync")
    assert postgres.tables() == {"remote.orders": ID}


def test_a_listed_table_that_is_said_not_to_exist_is_reported(hcatsync, postgres, stand_in):
    def deny(_):
        raise NoSuchObjectException("not found")

    stand_in.create("sales.t")
    stand_in.unbatched.add("sales.t")
    stand_in.before["get_table_req"] = deny
    follow(hcatsync, postgres, stand_in.block)
    assert "lists it, but says" in errors(hcatsync("sync", "--format", "json", status=3))["t"]


def test_a_single_answer_about_another_table_is_refused(hcatsync, postgres, stand_in):
    stand_in.create("q_r.t", ["secret string"])
    stand_in.create("qxr.t")
    stand_in.definition = lambda _, real=stand_in.definition: real("q_r.t")
    follow(hcatsync, postgres, stand_in.block)
    assert "not the table that was asked for" in errors(hcatsync("sync", "--format", "json", status=3))["t"]
    assert postgres.tables() == {"q_r.t": [("secret", "text")]}


def test_the_keys_and_privileges_of_another_table_are_passed_over(hcatsync, postgres, stand_in):
    key = texts(f1="q_r", f2="t", f3="id", f5="pk")
    grant = texts(f2="analyst") | {
        1: {"rec": {1: {"i32": 3}} | texts(f2="q_r", f3="t")},
        3: {"i32": 1},
        4: {"rec": texts(f1="SELECT")},
    }
    stand_in.on_get_primary_keys = lambda _: {"rec": {1: list_of("rec", [key])}}
    stand_in.on_list_privileges = lambda _: list_of("rec", [grant])
    names = ["q_r.t", "q_r.u", "qxr.t"]
    for name in names:
        stand_in.create(name)
    sink = {"type": "postgres", "dsn": postgres.dsn, "import_grants": ["hive"]}
    hcatsync.configure(sink, metastore=stand_in.block)
    hcatsync("sync")
    query = """SELECT has_table_privilege('analyst', oid, 'SELECT'), relhasindex
               FROM pg_class WHERE oid = %s::regclass"""
    assert [postgres.query(query, name)[0] for name in names] == [
        (True, True),
        (False, False),
        (False, False),
    ]
