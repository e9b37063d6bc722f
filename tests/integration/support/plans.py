"""Reads what EXPLAIN says of foreign scans."""

GENERIC = "SET plan_cache_mode = force_generic_plan"
# A server's option. Hive 4 skips files by the range of their values, and with this so does Hive 3.
SKIPS_FILES = {"session.hive.optimize.index.filter": "true"}


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


def foreign_scans(plan):
    return [node for node in nodes(plan) if node["Node Type"] == "Foreign Scan"]


def plan_of(database, query, setup="", options="VERBOSE", role="sync"):
    """`setup` is run first, in the same session."""
    return database.query(f"{setup}; EXPLAIN ({options}, FORMAT JSON) {query}", role=role)[0][0][0]["Plan"]
