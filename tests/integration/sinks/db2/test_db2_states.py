"""The states of Big SQL's tables, against the stand-in."""


def standing(bigsql):
    [row] = bigsql.target.query("SELECT STATE, REASON FROM HCATSYNC.OBJECTS")
    return row


def test_a_table_that_big_sql_passes_over_is_behind(bigsql):
    bigsql.start_with({"s.t": ["a int"]})
    bigsql.alter("s.t", ["a int", "u uniontype<int,string>"])
    bigsql.sync(status=None)
    state, reason = standing(bigsql)
    assert state == "behind" and "uniontype" in reason
    bigsql.alter("s.t", ["a int", "c int"])
    bigsql.sync()
    assert standing(bigsql) == ("synced", None)
