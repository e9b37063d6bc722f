"""examples/demo.sh, as a user runs it."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from servers.postgres import open_folder
from servers.process import run, spawn, wait_until
from support.program import BUILD, ROOT

DEMO = ROOT / "examples/demo.sh"


def processes_in(folder):
    """The names of those that work in it."""
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                names.append((process / "comm").read_text().strip())
    return names


@pytest.fixture
def temporary():
    with open_folder() as folder:
        yield folder


@pytest.fixture
def environment(temporary):
    return os.environ | {"TMPDIR": str(temporary), "HCATSYNC_BUILD": str(BUILD)}


def plain_lines(text):
    """Without comments, prompts, addresses and padding."""
    text = re.sub(r" +(#|--) .*|^(psql -U \w+> |\$ )|thrift://[^']*", "", text, flags=re.MULTILINE)
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def test_the_plain_demo_shows_a_table(environment):
    assert re.search(r"sales\.orders, as its alters left it\nname +type", run([DEMO], env=environment))


@pytest.mark.servers
def test_the_live_demo_does_what_the_readme_shows_and_follows_a_new_column(environment, temporary):
    shown = plain_lines(run([DEMO, "--live"], env=environment))
    assert (processes_in(temporary), list(temporary.iterdir())) == ([], [])

    example = (ROOT / "README.md").read_text().split("\n## ")[1]
    lines = plain_lines("".join(re.findall(r"```\w*\n(.*?)```", example, re.DOTALL)))
    assert lines[-1] == "(2 rows)"
    rest = iter(shown)
    assert next((line for line in lines if line not in rest), None) is None, "\n".join(shown)
    assert "4 | Lena | 42.00 | {teapot} | 2025-03-01" in rest


@pytest.mark.servers
def test_the_live_demo_cleans_up_after_ctrl_c(environment, temporary):
    def servers_have_started():
        assert demo.poll() is None
        return {"postgres", "java"} <= set(processes_in(temporary))

    demo = spawn([DEMO, "--live"], env=environment, stdout=subprocess.DEVNULL, start_new_session=True)
    wait_until(servers_have_started, "the servers", timeout=600)
    os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait(60) == 128 + signal.SIGINT
    assert (processes_in(temporary), list(temporary.iterdir())) == ([], [])
