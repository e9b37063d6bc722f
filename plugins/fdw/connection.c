#include "connection.h"

#include <lib/ilist.h>
#include <limits.h>
#include <miscadmin.h>
#include <poll.h>
#include <storage/fd.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <utils/wait_event.h>

#include "owner.h"

enum {
    MAX_IDLE = 8,
    /* A session is not used for ever, so that Hive checks the login again, and its tokens stay fresh. */
    MAX_AGE_MS = 60 * 60 * 1000,
    /* How long a cancel may be held up by a server that does not answer. */
    ABANDON_MS = 500,
    BRIEF_WAIT_MS = 5,
};

struct connection {
    dlist_node link;
    requester who;
    hs2 *client;
    int64_t opened_ms;
    bool is_idle;
};

/* Those in use too. The idle ones are in the order of their release, the latest first. */
static dlist_head connections = DLIST_STATIC_INIT(connections);

/* The client's only way to wait, so that a cancel or a timeout raises its error right here. */
static wait_result wait_in_backend(int fd, short events, int stop_fd, int64_t timeout_ms)
{
    (void)stop_fd;
    const int socket_event = fd < 0 ? 0 : events & POLLIN ? WL_SOCKET_READABLE : WL_SOCKET_WRITEABLE;
    const int wake_events = WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | WL_TIMEOUT | socket_event;
    const int64_t deadline_ms = clock_steady_ms() + timeout_ms;
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        const int64_t left_ms = deadline_ms - clock_steady_ms();
        if (left_ms <= 0)
            return WAIT_TIMED_OUT;
        /* Hive sends a batch in small pieces. To wait for each on the latch would take six system calls. */
        if (fd >= 0 && poll(&(struct pollfd){.fd = fd, .events = events}, 1, BRIEF_WAIT_MS) > 0)
            return WAIT_READY;
        if (WaitLatchOrSocket(MyLatch, wake_events, fd, Min(left_ms, INT_MAX), PG_WAIT_EXTENSION) &
            socket_event)
            return WAIT_READY;
        ResetLatch(MyLatch);
    }
}

static void abandon(void *client)
{
    hs2_abandon(client, ABANDON_MS);
}

void connection_discard(connection *self)
{
    dlist_delete(&self->link);
    without_raising(abandon, self->client);
    mem_free(self);
    ReleaseExternalFD();
}

/* Those in use are only abandoned, since their cursors may yet discard them. */
static void abandon_all(int code, Datum argument)
{
    (void)code, (void)argument;
    dlist_iter each;
    dlist_foreach(each, &connections)
        without_raising(abandon, dlist_container(connection, link, each.cur)->client);
}

connection *connection_new(requester who, const hs2_settings *settings)
{
    static bool abandons_at_exit;
    if (!abandons_at_exit)
        on_proc_exit(abandon_all, 0);
    abandons_at_exit = true;

    /* Until it is in the list, an error must free it. */
    const void *owner = owner_in(CurrentMemoryContext);
    connection *self = mem_new(owner, connection);
    self->who = who;
    self->client = hs2_new(self, settings, wait_in_backend, -1);
    self->opened_ms = clock_steady_ms();
    if (!AcquireExternalFD())
        ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
                errmsg("too many connections to Hive are open"),
                errhint("Close some cursors, or raise max_files_per_process."));
    dlist_push_head(&connections, &self->link);
    return mem_move(NULL, self);
}

connection *connection_reuse(requester who, const hs2_settings *settings)
{
    connection *found = NULL;
    dlist_mutable_iter each;
    dlist_foreach_modify(each, &connections) {
        connection *other = dlist_container(connection, link, each.cur);
        if (!other->is_idle)
            continue;
        const bool is_theirs = other->who.server == who.server && other->who.role == who.role;
        if (clock_steady_ms() - other->opened_ms > MAX_AGE_MS ||
            (is_theirs && !hs2_has_settings(other->client, settings)))
            connection_discard(other);
        else if (is_theirs && !found)
            found = other;
    }
    if (found)
        found->is_idle = false;
    return found;
}

hs2 *connection_client(const connection *self)
{
    return self->client;
}

void connection_release(connection *self)
{
    self->is_idle = true;
    dlist_move_head(&connections, &self->link);
    int idle = 0;
    dlist_mutable_iter each;
    dlist_foreach_modify(each, &connections) {
        connection *other = dlist_container(connection, link, each.cur);
        if (other->is_idle && ++idle > MAX_IDLE)
            connection_discard(other);
    }
}
