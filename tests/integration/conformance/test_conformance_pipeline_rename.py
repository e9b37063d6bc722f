"""The manual's own SQL for renaming a pipeline."""

import re

import pytest
from support.program import ROOT

AB = ["a int", "b string"]


def follow_the_manual(target):
    section = (ROOT / "docs/sql-sinks.md").read_text().split("### Renaming a pipeline")[1]
    script = re.search(r"```sql\n(.*?);\n```", section, re.DOTALL)[1]
    for statement in script.replace("hcatsync.", target.registry_prefix).split(";"):
        target.query(statement)


@pytest.mark.parametrize("has_run", [False, True])
def test_a_renamed_pipeline_keeps_its_tables_and_its_parked_changes(hive, hcatsync, target, has_run):
    hcatsync.configure(target.sink(), name="old")
    hive.start_with({"s.t": AB, "s.viewed": AB, "s.dropped": AB})
    target.create_view("mine.v", "s.viewed", "a")
    hive.drop("s.viewed")
    hive.sync(status=3)

    hcatsync.configure(target.sink(), name="new")
    later = [hive.create("s.fresh", AB), hive.alter("s.t", [*AB, "c int"]), hive.drop("s.dropped")]
    if has_run:
        hcatsync.once(later, status=3)
    follow_the_manual(target)
    follow_the_manual(target)  # a second time does no harm
    assert list(hive.parked()) == ["s.viewed"]
    target.drop_view("mine.v")
    hive.retry()
    hive.assert_tables({"s.t": [*AB, "c int"], "s.fresh": AB})
