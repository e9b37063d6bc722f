"""What the campaign does to a running hcatsync. Each fault returns only once it has seen that it struck."""

import itertools
import signal
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from servers.process import wait_until

from .fake_clock import WHY_NO_FAKE_CLOCK, FakeClock
from .file_target import SERVERS
from .troubles import STORED_AS
from .user import User

DAY = 24 * 60 * 60
COMMIT = b"COMMIT\0"
FAULTS = []


def fault(function):
    FAULTS.append(function)
    return function


@contextmanager
def outage_of(campaign, part):
    """hcatsync must take what happens in the block for an outage of `part`, and get over it."""
    recovered = campaign.logs(f"main{part}: working again")
    yield
    campaign.work_until(recovered, f"the recovery of main{part}")


@contextmanager
def outage_of_a_sink(campaign):
    sink = campaign.random.choice(campaign.sinks)
    with outage_of(campaign, f"/{sink.name}"):
        yield sink


def spring(campaign, tap, is_moment, act):
    """Keeps Hive busy until a message to `tap` is the moment, and has act(data, client, server) take it."""
    sprung, done = threading.Event(), threading.Event()

    def trap(data, client, server):
        if not is_moment(data):
            return False
        tap.trap = None
        sprung.set()
        try:
            act(data, client, server)
        finally:
            done.set()
        return True

    tap.trap = trap
    campaign.work_until(sprung.is_set, "the moment for the fault")
    assert done.wait(60)


def at_random(campaign):
    """One of the next messages, at any point of a transaction."""
    countdown = itertools.count(campaign.random.randrange(30), -1)
    return lambda _: next(countdown) <= 0


def at_commit_of_ddl():
    seen = bytearray()

    def is_moment(data):
        if b"BEGIN" in data:
            seen.clear()
        seen.extend(data)
        return COMMIT in data and b" TABLE " in seen

    return is_moment


def signal_at_random(campaign, number):
    process, delay = campaign.daemon.process, campaign.random.random() * 0.005

    def act(data, client, server):
        server.sendall(data)
        time.sleep(delay)
        process.send_signal(number)

    tap = campaign.random.choice(campaign.sinks).tap
    spring(campaign, tap, at_random(campaign), act)


def garble(campaign, name):
    """Hive changes the table, in an event that cannot be read. Returns that event's id."""
    with campaign.in_hive() as hive, hive.setting(is_garbling=True):
        hive.append_column(name)
        return len(hive.events)


@fault
def sigkill(campaign):
    signal_at_random(campaign, signal.SIGKILL)
    assert campaign.daemon.wait() == -signal.SIGKILL
    campaign.burst()
    campaign.restart()


@fault
def target_restart(campaign):
    first, second = campaign.sinks
    how = campaign.random.choice([signal.SIGINT, signal.SIGQUIT])  # a fast shutdown, or as in a crash
    with outage_of(campaign, f"/{first.name}"), outage_of(campaign, f"/{second.name}"):

        def act(data, client, server):
            server.sendall(data)
            campaign.server.stop(how)

        spring(campaign, first.tap, at_random(campaign), act)
        campaign.server.start()
        for sink in campaign.sinks:
            sink.target.reconnect()


@fault
def cut_before_the_server_got_commit(campaign):
    with outage_of_a_sink(campaign) as sink:
        spring(
            campaign, sink.tap, at_commit_of_ddl(), lambda data, client, server: sink.tap.hang_up_on(client)
        )


def commit_unheard(campaign, delay):
    """The server commits, `delay` seconds after the client has lost its connection."""
    with outage_of_a_sink(campaign) as sink:
        answers = []

        def act(data, client, server):
            sink.tap.hang_up_on(client)
            time.sleep(delay)
            server.sendall(data)
            answers.append(wait_until(lambda: sink.tap.unheard[client], "the server's answer"))

        spring(campaign, sink.tap, at_commit_of_ddl(), act)
    return COMMIT in answers[0]


def until_it_commits(campaign, delay):
    """On a slow machine, the server may have given up on the transaction first."""
    assert any(commit_unheard(campaign, delay) for _ in range(5))


@fault
def cut_after_the_server_got_commit(campaign):
    until_it_commits(campaign, 0)


@fault
def commit_that_arrives_after_the_reconnect(campaign):
    until_it_commits(campaign, 0.2)


def fall_silent(campaign, tap):
    def act(data, client, server):
        tap.unheard[client] = b""
        server.sendall(data)

    spring(campaign, tap, at_random(campaign), act)


@fault
def silent_target(campaign):
    with outage_of_a_sink(campaign) as sink:
        fall_silent(campaign, sink.tap)


@fault
def silent_metastore(campaign):
    tap = campaign.metastore_tap
    connections = len(tap.sockets)
    fall_silent(campaign, tap)
    campaign.work_until(lambda: len(tap.sockets) > connections, "a new connection to the metastore")


@fault
def full_disk_in_the_target(campaign):
    server = campaign.server
    start = len(server.log())

    def has_struck():
        server.disk.fill()  # a dropped table makes room
        return "No space left on device" in server.log()[start:]

    with outage_of(campaign, "/(plain|foreign)"), server.disk.full():
        campaign.work_until(has_struck, "PostgreSQL to run out of space")


@fault
def full_disk_under_the_state_folder(campaign):
    """A bad event has to be kept there, so no sink may move past it meanwhile."""
    node = campaign.nodes[0]
    with campaign.new_table() as name:
        with outage_of(campaign, ""), node.disk.full():
            bad_id = garble(campaign, name)
            campaign.work_until(node.has_state_outage, "the state folder to be reported")
            assert all(sink.position() < bad_id for sink in campaign.sinks)
        campaign.settle()
        assert name in {row["object"] for row in node.parked() if row["change"] == "record"}


@fault
def one_sink_down(campaign):
    """Half of the time hcatsync is killed too, and starts again from two positions."""
    campaign.settle()
    down, up = campaign.random.sample(campaign.sinks, 2)
    recovered = campaign.logs(f"main/{down.name}: working again")
    down.tap.is_open = False
    down.tap.cut()
    campaign.work_until(lambda: up.position() > down.position(), "the other sink to get ahead")
    if campaign.random.random() < 0.5:
        campaign.daemon.kill()
        down.tap.is_open = True
        campaign.restart()
    else:
        down.tap.is_open = True
        campaign.work_until(recovered, "the sink's recovery")


def settled_tables(campaign, sink):
    campaign.settle()
    return sink.target.tables().keys()


@fault
def reader_holding_a_lock(campaign):
    sink = campaign.random.choice(campaign.sinks)
    while len(names := campaign.history.admitted().keys() & settled_tables(campaign, sink)) < 3:
        campaign.burst()
    parked = campaign.logs(f"main/{sink.name}: ERROR .*lock.*; parked")
    with closing(sink.database.connect()) as reader:
        # PREPARE takes a reader's lock, also on a foreign table that cannot be read.
        for number, name in enumerate(sorted(names)):
            reader.cursor().execute(f"PREPARE reading_{number} AS SELECT FROM {name}")
        campaign.work_until(parked, "a change to be parked for the lock")


@fault
def takeover(campaign):
    """The leader dies or freezes, also within a transaction. One that froze wakes, and must stand by."""
    old, standby = campaign.daemon, campaign.start(campaign.nodes[1])
    stands_by = campaign.logs("standby: ")
    # On a slow machine the lease may lapse by itself.
    standby.until(lambda: "standby: " in standby.log or stands_by(), "the standby")
    freezes = campaign.random.random() < 0.7
    signal_at_random(campaign, signal.SIGSTOP if freezes else signal.SIGKILL)
    campaign.daemon = standby
    campaign.nodes.reverse()
    campaign.burst()
    campaign.await_leader(campaign.nodes[0])
    if freezes:
        old.process.send_signal(signal.SIGCONT)
        campaign.work_until(stands_by, "the old leader to stand by")
        assert old.stop() == 0


@contextmanager
def restored_behind(tap, database, dump, options=""):
    """The block sees the restored database before hcatsync can."""
    tap.is_open = False
    tap.cut()
    database.drop()
    database.create(options)
    database.restore(dump)
    yield
    tap.is_open = True


def await_progress(campaign, sink):
    position = sink.position()
    campaign.work_until(lambda: sink.position() > position, f"progress in {sink.name}")


@fault
def restore_from_an_older_dump(campaign):
    campaign.settle()
    sink = campaign.random.choice(campaign.sinks)
    dump, position, holder = sink.database.dump(), sink.position(), sink.ledger().get("lease_holder")
    campaign.burst(10)
    # The target shows a commit before hcatsync hears of it. Only a later one proves that it has.
    await_progress(campaign, sink)
    await_progress(campaign, sink)
    is_running, noticed = campaign.random.random() < 0.7, campaign.logs("the target has gone back")
    if not is_running:
        campaign.daemon.kill()

    with restored_behind(sink.tap, sink.database, dump, "TABLESPACE small"):
        sink.target.reconnect()
        assert sink.position() == position
    if is_running:
        campaign.work_until(noticed, "the restore to be noticed")
        campaign.await_leader(campaign.nodes[0], but={holder})
    else:
        campaign.restart()


# ---- Clocks and ids ----


@fault
def clock_of_hive_that_jumps(campaign):
    hive = campaign.history
    hive.clock += campaign.random.choice([-40, -1, 1, 40]) * DAY
    campaign.burst()
    campaign.settle()
    assert [sink.ledger()["time"] for sink in campaign.sinks] == [hive.events[-1]["eventTime"] * 1000] * 2


def clock_of_hcatsync_that_jumps(campaign):
    """Forward, past all that expires, and then back. The daily sweep shows that each jump was noticed."""
    node, clock = campaign.nodes[0], FakeClock(campaign.nodes[0].folder)

    def restart(launcher):
        assert campaign.daemon.stop() == 0
        node.launcher = launcher
        campaign.restart()

    def have_swept(days):
        offsets = (sink.ledger()["swept"] / 1000 - time.time() for sink in campaign.sinks)
        return all(round(offset / DAY) == days for offset in offsets)

    restart([*node.disk.launcher, *clock.launcher])
    for days in (campaign.random.choice([2, 100]), campaign.random.choice([-2, -100])):
        clock.set_to(f"{days:+}d")
        campaign.work_until(partial(have_swept, days), "a sweep by the new time")
    restart(node.disk.launcher)


if not WHY_NO_FAKE_CLOCK:
    fault(clock_of_hcatsync_that_jumps)


@fault
def ids_that_start_again(campaign):
    """The log is new or was restored, and may have grown past the old position by the time it is read."""
    campaign.settle()
    epochs = {sink: sink.ledger()["epoch"] for sink in campaign.sinks}
    is_running = campaign.random.random() < 0.7
    if not is_running:
        campaign.daemon.kill()
    with campaign.history.setting(is_pinned=True):
        with campaign.in_hive() as hive:
            hive.lose_events_after(campaign.random.choice([0, max(0, len(hive.events) - 5)]))
            campaign.burst(campaign.random.choice([1, 10]))
        if not is_running:
            campaign.restart()
        campaign.work_until(
            lambda: all(sink.ledger()["epoch"] > old for sink, old in epochs.items()),
            "the old ids to be void",
        )
        campaign.settle()


# ---- The configuration ----


@fault
def changed_rules(campaign):
    """They exclude other tables, and so admit the last ones again."""
    name = campaign.treasure()
    with campaign.reconfiguring():
        wide = "b" if name.startswith("b.") else "b.v"
        campaign.history.exclude([name, wide, f"unused_{next(campaign.serials)}"])
    assert name in campaign.having("excluded")


@fault
def changed_readers(campaign):
    """One role gains a schema and loses another."""
    sink = campaign.random.choice(campaign.sinks)
    with campaign.new_table() as name:
        with campaign.reconfiguring(sink):
            sink.user.match = "b.*" if sink.user.match == "a.*" else "a.*"
        assert bool(sink.user.readable_by("etl", [name])) == (sink.user.match == "a.*")


@fault
def changed_string_size(campaign):
    sink = campaign.random.choice(campaign.sinks)
    size = campaign.random.choice(
        [each for each in (100, 200, None) if each != sink.options.get("string_size")]
    )
    with campaign.new_table() as name:
        with campaign.in_hive() as hive:
            hive.append_column(name, "string")
        with campaign.reconfiguring(sink):
            sink.options.pop("string_size", None)
            sink.options |= {"string_size": size} if size else {}
        assert sink.target.tables()[name][-1][1] == (f"character varying({size})" if size else "text")


@fault
def changed_server(campaign):
    [sink] = [each for each in campaign.sinks if not each.target.holds_rows]
    [server] = set(SERVERS) - {sink.settings()["server"]}
    with campaign.new_table() as name:
        with campaign.reconfiguring(sink):
            sink.options["server"] = server
        assert sink.target.servers()[name] == server


# ---- What cannot be read ----


def assert_audited_as(campaign, name, state):
    assert [audit.states.get(name) for audit in campaign.check()] == [state, state]


@fault
def unreadable_types(campaign):
    with campaign.new_table() as name:
        with campaign.in_hive() as hive:
            for kind in STORED_AS:
                hive.append_column(name, kind)
        assert_audited_as(campaign, name, "incomplete")


@fault
def unreadable_event(campaign):
    with campaign.new_table() as name:
        garble(campaign, name)
        assert_audited_as(campaign, name, "behind")


@contextmanager
def withheld(campaign, names, name):
    """The metastore has `name` in one of its sets of faults for a reconcile. `errors retry` mends that."""
    campaign.settle()
    names.add(name)
    campaign.history.unshown.add(name)
    campaign.reconcile()
    yield
    names.remove(name)
    campaign.nodes[0]("errors", "retry", name, status=None)
    campaign.history.unshown.remove(name)
    assert name not in campaign.having("behind")


@fault
def unreadable_definition(campaign):
    with campaign.new_table() as name, withheld(campaign, campaign.metastore.unreadable, name):
        assert_audited_as(campaign, name, "behind")


@fault
def hidden_table(campaign):
    with campaign.new_table() as name, withheld(campaign, campaign.metastore.hidden, name):
        assert_audited_as(campaign, name, "behind")


@fault
def database_that_cannot_be_listed(campaign):
    with campaign.new_table(), withheld(campaign, campaign.metastore.unlistable, "a"):
        assert [audit.unlisted for audit in campaign.check()] == [{"a"}, {"a"}]


# ---- The user ----


def by_hand(campaign, act):
    """The user does act(user, name, table) in both targets. Hive then moves that table's columns."""
    name = campaign.treasure()
    table = campaign.history.tables[name]
    for sink in campaign.sinks:
        act(sink.user, name, table)
    with campaign.in_hive() as hive:
        hive.append_column(name)
        table.columns.reverse()
        hive.move(name, name)
    assert name in campaign.having("synced")


@fault
def user_who_comments(campaign):
    by_hand(campaign, User.comment)


@fault
def user_who_revokes(campaign):
    by_hand(campaign, User.revoke)


@fault
def user_who_adds_a_column(campaign):
    by_hand(campaign, User.add_column)


@fault
def user_who_reads_many_tables_in_one_transaction(campaign):
    """Hive alters one table, then all that the user holds. The user reads that one while hcatsync waits."""
    sink = campaign.random.choice(campaign.sinks)
    with ExitStack() as stack:
        wanted, *held = (stack.enter_context(campaign.new_table()) for _ in range(9))
        campaign.settle()
        if not sink.target.holds_rows:
            sink.target.write_files(campaign.history.tables)
        reader = stack.enter_context(closing(sink.database.connect("postgres")))
        read = reader.cursor().execute
        read("SET deadlock_timeout = 50")  # so that the server finds even a deadlock that would soon pass
        for name in held:
            read(f"SELECT FROM {name} LIMIT 0")
        with campaign.in_hive() as hive:
            for name in (wanted, *held):
                hive.append_column(name)
        waiting = "SELECT pid FROM pg_stat_activity WHERE %s = ANY (pg_blocking_pids(pid))"
        campaign.daemon.until(
            lambda: sink.target.query(waiting, reader.get_backend_pid()), "a wait for the user"
        )
        read(f"SELECT FROM {wanted} LIMIT 0")
        reader.commit()
