"""The option --faults, and the count of the faults that struck."""

from collections import Counter

import pytest

from .fake_clock import WHY_NO_FAKE_CLOCK

# So that a check that fails shows its values.
pytest.register_assert_rewrite(*(f"support.{name}" for name in ("audit", "campaign", "faults", "user")))


def pytest_addoption(parser):
    parser.addoption("--faults", type=int, metavar="N", help="make the fault campaign this long")


def pytest_terminal_summary(terminalreporter, config):
    totals = Counter()
    for report in terminalreporter.stats.get("passed", []):
        totals.update(dict(report.user_properties).get("campaign", {}))
    if totals and WHY_NO_FAKE_CLOCK:
        terminalreporter.line(f"SKIPPED the campaign's jumps of hcatsync's clock: {WHY_NO_FAKE_CLOCK}")
    if totals and config.getoption("--faults"):
        terminalreporter.section("the fault campaign, in the runs that passed")
        for name, count in totals.items():
            terminalreporter.line(f"{count:7} {name}")
