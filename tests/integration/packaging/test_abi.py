"""plugin.h may only grow. tests/abi has each released revision, with a plugin that is built from it."""

import re
import subprocess

import pytest
from support.events import Log
from support.program import BUILD, ROOT

HEADER = (ROOT / "core/include/hcatsync/plugin.h").read_text()
RELEASED = sorted((ROOT / "tests/abi").glob("r*"), key=lambda folder: int(folder.name[1:]))
NEVER_GROWS = {"struct hcs_option"}  # plugins make arrays of it


def frozen(folder):
    return (folder / "hcatsync/plugin.h").read_text()


def declarations(header):
    """{name: parts}: a struct's members, a constant's value, or the whole of any other declaration."""
    source = header.replace("#include <stdint.h>", "") + "\nenum { REVISION = HCS_REVISION };"
    done = subprocess.run(["cc", "-E", "-P", "-"], input=source, capture_output=True, text=True, check=True)
    text = " ".join(re.findall(r"\w+|<<|\S", done.stdout))
    found = {}
    for declaration in re.findall(r"(?:[^;{]|\{.*?\})+", text):
        if body := re.search(r"(struct \w+) \{ (.*) ; \}", declaration):
            found[body[1]] = body[2].split(" ; ")
        elif declaration.strip().startswith("enum"):
            found |= {name: [value] for name, value in re.findall(r"(\w+) = (.*?) [,}]", declaration)}
        else:
            found[declaration.strip()] = []
    return found


def breaks(released, header):
    old, new = declarations(released), declarations(header)
    revisions = [int(each.pop("REVISION")[0]) for each in (old, new)]
    broken = [
        name
        for name, parts in old.items()
        if name not in new or parts != (new[name] if name in NEVER_GROWS else new[name][: len(parts)])
    ]
    return broken or (["HCS_REVISION"] if old != new and revisions[1] <= revisions[0] else [])


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_the_header_has_only_grown(folder):
    assert breaks(frozen(folder), HEADER) == []


def test_the_present_revision_is_the_last_released_one_or_the_next():
    present, released = (int(declarations(each)["REVISION"][0]) for each in (HEADER, frozen(RELEASED[-1])))
    assert present in (released, released + 1)


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("} hcs_name;", "int more; } hcs_name;", []),
        ("HCS_FATAL = 5,", "HCS_FATAL = 5, HCS_LATER = 6,", []),
        ("typedef struct hcs_name {", "typedef struct hcs_name { int first;", ["struct hcs_name"]),
        ("} hcs_option;", "int more; } hcs_option;", ["struct hcs_option"]),
        ("int32_t stop_fd;", "int64_t stop_fd;", ["struct hcs_host"]),
        ("(*rollback)(void *self)", "(*rollback)(void *self, int why)", ["struct hcs_sink"]),
        ("HCS_FATAL = 5", "HCS_FATAL = 6", ["HCS_FATAL"]),
        ("HCS_MAY_DELETE = 1U << 3,", "", ["HCS_MAY_DELETE"]),
        ("typedef int32_t hcs_status", "typedef int8_t hcs_status", ["typedef int32_t hcs_status"]),
    ],
)
def test_the_check_tells_growth_from_a_break(old, new, broken):
    released = frozen(RELEASED[0])
    changed = released.replace(old, new)
    assert breaks(released, changed.replace("HCS_REVISION 1", "HCS_REVISION 2")) == broken
    assert breaks(released, changed) == (broken or ["HCS_REVISION"])


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_a_plugin_of_a_released_revision_runs(hcatsync, folder):
    hcatsync.configure({"type": "witness"}, top={"plugin_path": str(BUILD / "tests/abi" / folder.name)})
    log = Log()
    log.rename("s.old", "s.t", ["a int"], keys=["k varchar(7)"])
    log.drop("s.gone")
    result = hcatsync.once(log.events, status=3)
    assert (
        result.out == f"s.t was old, event:{1:020}, of etl, ends with k varchar(7) type 11 size 7 flags 1\n"
    )
    assert "witness of main waits 2000 ms" in result.log
    assert [(row["object"], row["reason"]) for row in hcatsync.parked()] == [("s.gone", "no drops")]
