#include "base/clock.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"

#define DAY_MS INT64_C(86400000)
#define LONGEST_DAYS 3650

static int64_t now_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_wall_ms(void)
{
    return now_ms(CLOCK_REALTIME);
}

int64_t clock_steady_ms(void)
{
    return now_ms(CLOCK_MONOTONIC);
}

clock_text clock_format(int64_t wall_ms)
{
    clock_text out = {""};
    const time_t seconds = wall_ms / 1000;
    struct tm parts;
    if (gmtime_r(&seconds, &parts)) {
        const size_t size = strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%S", &parts);
        snprintf(out.text + size, sizeof(out.text) - size, ".%03dZ", (int)(wall_ms % 1000));
    }
    return out;
}

clock_duration clock_parse_duration(const char *text)
{
    static const struct {
        const char *name;
        int64_t ms;
    } UNITS[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", DAY_MS}};

    const size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits + strspn(text + digits, " ");
    const int64_t count = strtoll(text, NULL, 10);
    if (digits > 0 && !*unit)
        return (clock_duration){.fault = count ? "has no unit" : NULL,
                                .fix = "add ms, s, m, h or d, as in 30s"};

    for (size_t i = 0; digits > 0 && i < COUNT_OF(UNITS); i++) {
        if (strcmp(unit, UNITS[i].name) != 0)
            continue;
        if (count > LONGEST_DAYS * DAY_MS / UNITS[i].ms)
            return (clock_duration){.fault = "is too long", .fix = "write at most 3650d"};
        return (clock_duration){.ms = count * UNITS[i].ms};
    }
    return (clock_duration){.fault = "is not a duration",
                            .fix = "write a whole number and one of ms, s, m, h or d, as in 1500ms"};
}

wait_result clock_wait(int fd, short events, int stop_fd, int64_t timeout_ms)
{
    const int64_t deadline = clock_steady_ms() + timeout_ms;
    for (int64_t left = timeout_ms > 0 ? timeout_ms : 0;;) {
        struct pollfd watched[] = {{.fd = fd, .events = events}, {.fd = stop_fd, .events = POLLIN}};
        if (poll(watched, 2, left < INT_MAX ? (int)left : INT_MAX) > 0)
            return watched[0].revents ? WAIT_READY : WAIT_STOPPED;
        left = deadline - clock_steady_ms();
        if (left <= 0)
            return WAIT_TIMED_OUT;
    }
}

bool clock_sleep(int stop_fd, int64_t duration_ms)
{
    return clock_wait(-1, 0, stop_fd, duration_ms) != WAIT_STOPPED;
}
