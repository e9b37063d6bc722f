"""Rules that are valid in Big SQL, and do not do what they seem to."""

import pytest

DRY_RUN = {"type": "dry-run"}


@pytest.mark.parametrize(
    "rules",
    [
        {"include": ["sales"]},
        {"include": "sales.orders, user*", "exclude": []},
        {"include": ["*"], "exclude": " , "},
        {"include": ["def*"]},
        {"include": ["default"], "system": ["default"]},
    ],
)
def test_an_include_list_that_does_nothing_is_refused(hcatsync, rules):
    hcatsync.configure(DRY_RUN, rules=rules)
    log = hcatsync("validate", status=2).log
    assert "rules.include: " in log and "add `exclude: '*'`" in log and "To sync everything, remove it" in log


@pytest.mark.parametrize(
    "rules",
    [
        {"include": []},
        {"include": ["sales"], "exclude": "*"},
        {"include": ["Default"]},
        {"include": ["default.t"]},
        {"include": ["*.orders"]},
        {"exclude": ["tmp_*", "tmp.*", "(tmp_.*)", "tmp_*.*"]},
    ],
)
def test_other_lists_pass_in_silence(hcatsync, rules):
    hcatsync.configure(DRY_RUN, rules=rules)
    assert "warning" not in hcatsync("validate").log


def test_a_regular_expression_without_its_parentheses_gets_a_hint(hcatsync):
    hcatsync.configure(DRY_RUN, rules={"exclude": "staging, tmp_.*"})
    done = hcatsync("explain", "--format", "json", "tmp_.t", "tmp_1.t")
    assert [row["step"] for row in done.rows] == [4, 12]
    assert "rules.exclude: tmp_.* matches only the tables of the schema tmp_;" in done.log
    assert "write tmp_*" in done.log
