"""The fault campaign: each run has its own seed, and meets every kind of fault, in an order of its own.

`--faults N` adds runs until there are N faults. HCATSYNC_SEEDS=41:42 repeats the choices of one run.
"""

import contextlib
import shutil

import pytest
from servers.postgres import Postgres
from support.campaign import Campaign
from support.faults import FAULTS
from support.history import seeds
from support.small_disk import SmallDisk
from support.user import REPORTER

FAULTS_IN_A_LONG_RUN = 40


def pytest_generate_tests(metafunc):
    runs = -(-(metafunc.config.getoption("--faults") or 1) // FAULTS_IN_A_LONG_RUN)
    metafunc.parametrize("seed", seeds(runs))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server that may be restarted, with the tablespace `small` on `disk`."""
    with Postgres(tmp_path_factory.mktemp("postgres"), autovacuum="off") as server:
        server.admin.query(f"CREATE ROLE {REPORTER}", role="postgres")
        mount_point = server.data / "small"
        mount_point.mkdir()
        shutil.chown(mount_point, server.data.owner())
        with SmallDisk(mount_point, 40, server.as_owner) as server.disk:
            server.disk.shell('mkdir "$0/tables"')
            server.admin.query(
                f"CREATE TABLESPACE small LOCATION '{server.disk.path}/tables'", role="postgres"
            )
            server.admin.query("GRANT CREATE ON TABLESPACE small TO PUBLIC", role="postgres")
            yield server


def test_the_targets_end_equal_to_the_model(seed, server, tmp_path, request):
    count = FAULTS_IN_A_LONG_RUN if request.config.getoption("--faults") else len(FAULTS)
    with contextlib.ExitStack() as stack:
        campaign = Campaign(seed, server, tmp_path, stack)
        plan = FAULTS + campaign.random.sample(FAULTS, count - len(FAULTS))
        campaign.random.shuffle(plan)
        campaign.begin()
        for fault in plan:
            print(f"after event {len(campaign.history.events)}: {fault.__name__}")
            fault(campaign)
            campaign.tally[fault.__name__.replace("_", " ")] += 1
            # Otherwise the next fault meets a program that is still recovering.
            if campaign.random.random() < 0.6:
                campaign.check()
        campaign.end()
    request.node.user_properties.append(
        ("campaign", {"faults": count} | dict(sorted(campaign.tally.items())))
    )
