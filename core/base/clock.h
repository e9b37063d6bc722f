/* Time, and waiting that a stop cuts short. */
#ifndef HCATSYNC_BASE_CLOCK_H
#define HCATSYNC_BASE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

typedef struct clock_text {
    char text[32];
} clock_text;

int64_t clock_wall_ms(void);
int64_t clock_steady_ms(void);
/* "2024-03-01T12:00:00.000Z" */
clock_text clock_format(int64_t wall_ms);

typedef struct clock_duration {
    int64_t ms;
    const char *fault; /* NULL, or what to say after the text: "has no unit" */
    const char *fix;
} clock_duration;

/* A whole number and a unit, as users write it: "250ms", "5m". */
clock_duration clock_parse_duration(const char *text);

typedef enum wait_result {
    WAIT_READY,
    WAIT_TIMED_OUT,
    WAIT_STOPPED
} wait_result;

/* Waits until `fd` (-1 for none) has one of poll()'s `events`, or `stop_fd` is readable. */
wait_result clock_wait(int fd, short events, int stop_fd, int64_t timeout_ms);
/* For a program that must do its waiting itself. It may leave by longjmp(). */
typedef wait_result wait_function(int fd, short events, int stop_fd, int64_t timeout_ms);
/* False if it was stopped. */
bool clock_sleep(int stop_fd, int64_t duration_ms);
#define clock_is_stopped(stop_fd) (!clock_sleep(stop_fd, 0))

#endif
