"""`import_grants: [hdfs]` gives nobody more than a real HDFS does."""

import http.client
import random
from urllib.parse import urlencode

import pytest
from servers.hdfs import Hdfs
from support.access import grants
from support.site import STAND_IN, on

pytestmark = [pytest.mark.servers, on(STAND_IN)]

GROUPS = {"ann": ["bi"], "bob": ["bi", "ops"], "cy": ["ops"], "dee": ["other"], "sync": ["other"]}
USERS = ["ann", "bob", "cy", "dee"]


@pytest.fixture(scope="module")
def hdfs(tmp_path_factory):
    mapping = ";".join(f"{user}={','.join(groups)}" for user, groups in GROUPS.items())
    settings = {"hadoop.user.group.static.mapping.overrides": mapping}
    with Hdfs(tmp_path_factory.mktemp("hdfs"), settings=settings) as server:
        yield server


@pytest.fixture(autouse=True)
def roles(postgres):
    """HDFS's users and groups."""
    made = [f"CREATE ROLE {group}" for group in ("bi", "ops", "other")]
    made += [f"CREATE ROLE {user} IN ROLE {', '.join(GROUPS[user])}" for user in USERS]
    postgres.query("; ".join(made), role="postgres")
    yield
    names = ", ".join([*USERS, "bi", "ops", "other"])
    postgres.query(f"DROP OWNED BY {names}; DROP ROLE {names}", role="postgres")


def ask(hdfs, user, method, path, **query):
    """Returns the HTTP status. It is much quicker than curl, for the many calls here."""
    connection = http.client.HTTPConnection(hdfs.host, hdfs.port)
    connection.request(method, f"/webhdfs/v1{path}?{urlencode(query | {'user.name': user})}")
    status = connection.getresponse().status
    connection.close()
    return status


def make(hdfs, path, mode, owner="ann", group="bi", acl=None):
    calls = [{"op": "MKDIRS"}, {"op": "SETOWNER", "owner": owner, "group": group}]
    calls += [{"op": "MODIFYACLENTRIES", "aclspec": acl}] if acl else []
    for call in [*calls, {"op": "SETPERMISSION", "permission": mode}]:
        assert ask(hdfs, "hdfs", "PUT", path, **call) == 200


def follow(site, hdfs, user="hdfs", **more):
    site.block = site.block | {"webhdfs": {"url": f"webhdfs://localhost:{hdfs.port}", "user": user} | more}
    site.configure(import_grants=["hdfs"])


def readers(postgres, name):
    return {grant.split()[0] for grant in grants(postgres, name) if grant.endswith("SELECT")}


def test_random_directories_never_give_more_than_hdfs(site, postgres, hdfs):
    chance = random.Random(12)

    def make_random(path, digits):
        entries = ["user:cy", "user:dee", "group:ops", "group:bi", "default:user:dee"]
        chosen = chance.sample(entries, chance.choice([0, 0, 1, 2]))
        acl = ",".join(f"{each}:{chance.choice(['rwx', 'r-x', 'r-x', '--x', '---'])}" for each in chosen)
        mode = chance.choice("77775") + chance.choice(digits) + chance.choice(digits)
        make(hdfs, path, mode, chance.choice(USERS), chance.choice(["bi", "ops"]), acl)

    paths = {}
    for database in range(12):
        make_random(f"/random/d{database}", "77551140")
        for table in range(5):
            path = paths[f"d{database}.t{table}"] = f"/random/d{database}/t{table}"
            make_random(path, "77556410")
            site.create(f"d{database}.t{table}", location=hdfs.rpc_url + path)
    follow(site, hdfs)
    site.sync()

    given = [
        (user, path, action)
        for name, path in paths.items()
        for user in USERS
        for privilege, action in (("SELECT", "r-x"), ("INSERT", "-wx"))
        if site.target.query("SELECT has_table_privilege(%s, %s, %s)", user, name, privilege)[0][0]
    ]
    assert len(given) > 60
    for user, path, action in given:
        assert ask(hdfs, user, "GET", path, op="CHECKACCESS", fsaction=action) == 200, (user, path, action)


def test_what_hdfs_surely_gives_is_granted(site, postgres, hdfs):
    layouts = {  # the database's mode, the table's, its ACL, and who may read
        "open": ("711", "755", None, {"ann", "bi", "PUBLIC"}),
        "private": ("700", "755", None, {"ann"}),
        "team": ("750", "755", None, {"ann", "bi"}),
        "not_the_group": ("755", "705", None, {"ann"}),
        "no_search": ("755", "744", None, {"ann"}),
        "named": ("755", "750", "user:cy:r-x,group:ops:rwx,group::---", {"ann", "cy", "ops"}),
        "masked": ("755", "700", "user:cy:r-x", {"ann"}),
        "denied": ("755", "755", "user:bob:---", {"ann"}),
        "defaults": ("755", "750", "default:user:cy:rwx", {"ann", "bi"}),
    }
    for name, (above, mode, acl, _) in layouts.items():
        make(hdfs, f"/fixed/{name}", above)
        make(hdfs, f"/fixed/{name}/t", mode, acl=acl)
        site.create(f"s.{name}", location=f"{hdfs.rpc_url}/fixed//{name}/t/")
    follow(site, hdfs)
    site.sync()
    assert {name: readers(postgres, f"s.{name}") for name in layouts} == {
        name: layout[3] for name, layout in layouts.items()
    }


def test_grants_go_when_the_directory_can_no_longer_be_judged(site, postgres, hdfs):
    names = ["closed", "deleted", "moved"]
    for name in names:
        make(hdfs, f"/lost/{name}/t", "755")
        site.create(f"s.{name}", location=f"{hdfs.rpc_url}/lost/{name}/t")
    follow(site, hdfs, user="sync")
    site.sync()
    assert all("PUBLIC" in readers(postgres, f"s.{name}") for name in names)

    make(hdfs, "/lost/closed", "700")
    hdfs.delete("/lost/deleted")
    site.alter("s.moved", [("id", "int")], location="s3a://bucket/lost/moved/t")
    assert "s.closed: nobody gets a grant" in site.sync().log
    assert [grants(postgres, f"s.{name}") for name in names] == [set()] * 3


def test_a_path_in_another_hdfs_is_not_looked_up_in_this_one(site, postgres, hdfs):
    make(hdfs, "/same/t", "755")
    for server in ("main", "backup", "localhost"):
        site.create(f"s.{server}", location=f"hdfs://{server}/same/t")

    def open_tables():
        return {name for name in postgres.tables() if readers(postgres, name)}

    site.hive.warehouse = "hdfs://main/warehouse"
    make(hdfs, "/warehouse", "755")
    follow(site, hdfs)
    assert "s.backup: nobody gets a grant from its directory: it is in hdfs://backup" in site.sync().log
    assert open_tables() == {"s.main", "s.localhost"}
    follow(site, hdfs, file_systems=["hdfs://backup/"])
    site.sync()
    assert open_tables() == {"s.backup"}


@pytest.mark.parametrize("warehouse", ["s3a://bucket/warehouse", "hdfs://backup/not/here"])
def test_no_name_is_trusted_if_the_warehouse_is_not_in_this_hdfs(site, postgres, hdfs, warehouse):
    make(hdfs, "/same/t", "755")
    for server in ("backup", "localhost"):
        site.create(f"s.{server}", location=f"hdfs://{server}/same/t")
    site.hive.warehouse = warehouse
    follow(site, hdfs)
    assert "list it in `webhdfs.file_systems`" in site.sync().log
    assert {name for name in postgres.tables() if readers(postgres, name)} == {"s.localhost"}
