"""A role looks for its tables first in the schema of its own name, so no name from Hive may get there."""

import pytest
from support.access import may_use
from support.targets import only

pytestmark = only(["plain"])

A = ["a int"]
WHOSE_ORDERS = "SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = 'orders'::regclass"


@pytest.fixture(autouse=True)
def public_orders(postgres):
    postgres.query("CREATE TABLE public.orders (a int)")


@pytest.mark.parametrize("is_there", [False, True])
def test_a_database_named_like_a_role_is_parked(hive, postgres, target, is_there):
    if is_there:
        postgres.query(
            "CREATE SCHEMA AUTHORIZATION analyst; GRANT ALL ON SCHEMA analyst TO sync", role="postgres"
        )
    readers = [{"match": "*", "role": "analyst"}]
    hive.configure(readers=readers)
    hive.start_with({"s.moved": A})
    hive.create_database("analyst")
    hive.create("analyst.orders", A)
    hive.rename("s.moved", "analyst.moved", A)
    parked = hive.parked()
    assert set(parked) == {"analyst", "analyst.orders", "analyst.moved"}
    assert all("`schema_prefix`" in reason for reason in parked.values())
    assert postgres.query(WHOSE_ORDERS, role="analyst") == [("public",)]
    assert set(target.tables()) == {"public.orders", "s.moved"}


def test_it_is_the_name_with_its_prefix_that_counts(hive, target):
    hive.configure(schema_prefix="ana")
    hive.create("analyst.orders", A)
    hive.create("lyst.orders", A)
    assert set(hive.parked()) == {"lyst.orders"}
    assert "anaanalyst.orders" in target.tables()


@pytest.mark.parametrize("whose", ["ROLE analyst IN DATABASE", "DATABASE"])
def test_a_search_path_without_the_own_schema_lets_it_through(hive, postgres, target, whose):
    hive.create("analyst.orders", A)
    hive.parked()
    postgres.query(f"ALTER {whose} {postgres.name} SET search_path = public", role="postgres")
    hive.retry()
    assert "analyst.orders" in target.tables()

    postgres.query(
        f'ALTER ROLE analyst IN DATABASE {postgres.name} SET search_path = "$user", public', role="postgres"
    )
    hive.create("analyst.more", A)
    assert set(hive.parked()) == {"analyst.more"}


def test_a_role_that_is_made_later_is_not_let_in_and_the_tables_are_still_followed(hive, postgres):
    role = f"late_{postgres.name}"
    hive.start_with({f"{role}.orders": A})
    postgres.query(f"CREATE USER {role}", role="postgres")
    hive.configure(readers=[{"match": "*", "role": "public"}])
    hive.alter(f"{role}.orders", [*A, "b int"])
    hive.create(f"{role}.new", A)
    assert set(hive.parked()) == {f"{role}.new"}
    assert hive.columns()[f"{role}.orders"] == ["a", "b"]
    assert not may_use(postgres, role, role)
    assert postgres.query(WHOSE_ORDERS, role=role) == [("public",)]
