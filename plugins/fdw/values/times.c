/* Dates, times and intervals. Both sides use the Gregorian calendar for all years. No zone is looked up. */
#include "converter.h"

#include <utils/date.h>
#include <utils/datetime.h>
#include <utils/fmgrprotos.h>
#include <utils/timestamp.h>

enum {
    NANOS_PER_MICRO = 1000,
    NANOS_PER_MILLI = 1000000,
    FRACTION_DIGITS = 9,
    MAX_DIGITS = 18,
};

typedef struct scanner {
    const converter *owner;
    const char *at;
    const char *end;
} scanner;

typedef struct time_of_day {
    int64 seconds;
    int32 nanos;
} time_of_day;

static _Noreturn void refuse_range(const converter *self)
{
    refuse_value(self, ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "It is out of range.");
}

static _Noreturn void refuse_precision(const converter *self)
{
    refuse_value(self, ERRCODE_DATETIME_VALUE_OUT_OF_RANGE, "It is more precise than the type.");
}

/* ---- The parts ---- */

static inline bool accept_char(scanner *self, char character)
{
    const bool is_there = self->at < self->end && *self->at == character;
    self->at += is_there;
    return is_there;
}

static inline void require(const scanner *self, bool holds)
{
    if (unlikely(!holds))
        refuse_malformed(self->owner);
}

static inline int64 read_digits(scanner *self, int fewest, int most)
{
    int64 number = 0;
    int count = 0;
    for (; count < most && self->at < self->end && *self->at >= '0' && *self->at <= '9'; count++)
        number = number * 10 + (*self->at++ - '0');
    require(self, count >= fewest);
    return number;
}

static inline int read_pair(scanner *self, int limit)
{
    require(self, self->end - self->at >= 2);
    const unsigned tens = (unsigned char)self->at[0] - (unsigned)'0';
    const unsigned ones = (unsigned char)self->at[1] - (unsigned)'0';
    require(self, tens <= 9 && ones <= 9 && tens * 10 + ones <= (unsigned)limit);
    self->at += 2;
    return (int)(tens * 10 + ones);
}

static inline int read_pair_after(scanner *self, char separator, int limit)
{
    require(self, accept_char(self, separator));
    return read_pair(self, limit);
}

/* A year before 1 counts as in ISO 8601, and one past 9999 has a plus sign. */
static inline DateADT read_date(scanner *self)
{
    const int sign = accept_char(self, '-') ? -1 : 1;
    if (sign > 0)
        accept_char(self, '+');
    const int year = sign * (int)read_digits(self, 4, 9);
    const int month = read_pair_after(self, '-', MONTHS_PER_YEAR);
    const int day = read_pair_after(self, '-', 31);
    require(self, month > 0 && day > 0 && day <= day_tab[month == 2 && isleap(year)][month - 1]);
    if (!IS_VALID_JULIAN(year, month, day))
        refuse_range(self->owner);
    return date2j(year, month, day) - POSTGRES_EPOCH_JDATE;
}

static inline time_of_day read_time(scanner *self)
{
    static const int32 nanos_per_unit[] = {0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    const int hour = read_pair(self, HOURS_PER_DAY - 1);
    const int minute = read_pair_after(self, ':', MINS_PER_HOUR - 1);
    const int second = read_pair_after(self, ':', SECS_PER_MINUTE - 1);
    time_of_day time = {(hour * MINS_PER_HOUR + minute) * SECS_PER_MINUTE + second, 0};
    if (accept_char(self, '.')) {
        const char *start = self->at;
        const int32 fraction = (int32)read_digits(self, 1, FRACTION_DIGITS);
        time.nanos = fraction * nanos_per_unit[self->at - start];
    }
    return time;
}

static inline time_of_day read_optional_time(scanner *self)
{
    return accept_char(self, ' ') || accept_char(self, 'T') ? read_time(self) : (time_of_day){0};
}

/* In seconds east of Greenwich. */
static int read_offset(scanner *self)
{
    if (accept_char(self, 'Z'))
        return 0;
    const bool is_west = accept_char(self, '-');
    require(self, is_west || accept_char(self, '+'));
    int seconds = read_pair(self, HOURS_PER_DAY - 1) * SECS_PER_HOUR;
    if (accept_char(self, ':'))
        seconds += read_pair(self, MINS_PER_HOUR - 1) * SECS_PER_MINUTE;
    if (accept_char(self, ':'))
        seconds += read_pair(self, SECS_PER_MINUTE - 1);
    return is_west ? -seconds : seconds;
}

/* Spark's instant comes in UTC, and says so. */
static inline void finish_wall_clock(scanner *self)
{
    if (self->at < self->end && self->owner->source == HCS_TYPE_TIMESTAMP)
        require(self, read_offset(self) == 0);
    require(self, self->at == self->end);
}

/* `digits` is how many of the fraction the type keeps, or -1 for all six. */
static inline int64 micros_of(const converter *self, time_of_day time, int digits)
{
    static const int32 finest_nanos[] = {1000000000, 100000000, 10000000, 1000000, 100000, 10000};
    if (time.nanos % NANOS_PER_MICRO != 0 ||
        (digits >= 0 && digits < MAX_TIMESTAMP_PRECISION && time.nanos % finest_nanos[digits] != 0))
        refuse_precision(self);
    return time.seconds * USECS_PER_SEC + time.nanos / NANOS_PER_MICRO;
}

static inline Datum make_moment(const converter *self, DateADT date, time_of_day time)
{
    if (date < -POSTGRES_EPOCH_JDATE - 1 || date > TIMESTAMP_END_JULIAN - POSTGRES_EPOCH_JDATE)
        refuse_range(self);
    const Timestamp moment = date * USECS_PER_DAY + micros_of(self, time, self->typmod);
    if (!IS_VALID_TIMESTAMP(moment))
        refuse_range(self);
    return TimestampGetDatum(moment);
}

/* ---- The types ---- */

Datum date_from_text(converter *self, const char *data, size_t size)
{
    scanner in = {self, data, data + size};
    const DateADT date = read_date(&in);
    const time_of_day time = read_optional_time(&in);
    finish_wall_clock(&in);
    if (time.seconds != 0 || time.nanos != 0)
        refuse_precision(self);
    if (!IS_VALID_DATE(date))
        refuse_range(self);
    return DateADTGetDatum(date);
}

Datum timestamp_from_text(converter *self, const char *data, size_t size)
{
    scanner in = {self, data, data + size};
    const DateADT date = read_date(&in);
    const time_of_day time = read_optional_time(&in);
    finish_wall_clock(&in);
    return make_moment(self, date, time);
}

Datum timestamptz_from_text(converter *self, const char *data, size_t size)
{
    scanner in = {self, data, data + size};
    const DateADT date = read_date(&in);
    time_of_day time = read_optional_time(&in);
    time.seconds -= read_offset(&in);
    require(&in, in.at == in.end);
    return make_moment(self, date, time);
}

Datum time_from_text(converter *self, const char *data, size_t size)
{
    scanner in = {self, data, data + size};
    const time_of_day time = read_time(&in);
    require(&in, in.at == in.end);
    return TimeADTGetDatum(micros_of(self, time, self->typmod));
}

/* Hive writes 1-2 for 14 months, and 1 02:03:04.5 for a day and some hours. A minus is for all parts. */
Datum interval_from_text(converter *self, const char *data, size_t size)
{
    scanner in = {self, data, data + size};
    const int64 sign = accept_char(&in, '-') ? -1 : 1;
    const int64 count = read_digits(&in, 1, 10);
    int64 month_count = 0;
    int64 day_count = 0;
    int64 micros = 0;
    if (accept_char(&in, '-')) {
        month_count = sign * (count * MONTHS_PER_YEAR + read_digits(&in, 1, 2));
    } else {
        require(&in, accept_char(&in, ' '));
        day_count = sign * count;
        micros = sign * micros_of(self, read_time(&in), -1);
    }
    require(&in, in.at == in.end);
    if (month_count != (int32)month_count || day_count != (int32)day_count)
        refuse_range(self);

    Interval *interval = palloc(sizeof(*interval));
    *interval = (Interval){.month = (int32)month_count, .day = (int32)day_count, .time = micros};
    const Datum exact = IntervalPGetDatum(interval);
    if (self->typmod >= 0 &&
        !DatumGetBool(DirectFunctionCall2(
            interval_eq, exact, DirectFunctionCall2(interval_scale, exact, Int32GetDatum(self->typmod)))))
        refuse_precision(self);
    return exact;
}

/* The print is in the server's zone, without an offset. Only its fraction is used, which no zone changes. */
static int32 read_nanos_of_print(scanner *self)
{
    require(self, accept_char(self, ' '));
    read_date(self);
    return read_optional_time(self).nanos;
}

Datum convert_instant(converter *self, const char *data, size_t size)
{
    const int64 millis_per_day = USECS_PER_DAY / 1000;
    scanner in = {self, data, data + size};
    const int64 sign = accept_char(&in, '-') ? -1 : 1;
    const int64 millis = sign * read_digits(&in, 1, MAX_DIGITS) + UNIX_EPOCH_JDATE * millis_per_day;
    int32 nanos = read_nanos_of_print(&in);
    if (millis < 0 || millis / millis_per_day >= DATE_END_JULIAN)
        refuse_range(self);
    require(&in, millis % 1000 == nanos / NANOS_PER_MILLI);

    int year;
    int month;
    int day;
    j2date((int)(millis / millis_per_day), &year, &month, &day);
    const int seconds = (int)(millis % millis_per_day / 1000);
    char print[64];
    int length = snprintf(print, sizeof(print), "%s%04d-%02d-%02d %02d:%02d:%02d.%09d", year < 0 ? "-" : "",
                          abs(year), month, day, seconds / SECS_PER_HOUR,
                          seconds / SECS_PER_MINUTE % MINS_PER_HOUR, seconds % SECS_PER_MINUTE, nanos);
    while (print[length - 1] == '0')
        length--;
    length -= print[length - 1] == '.';
    length += snprintf(print + length, sizeof(print) - (size_t)length, "+00");
    return self->from_text(self, print, (size_t)length);
}
