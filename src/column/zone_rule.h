/* column/zone_rule.h: the POSIX TZ rule that ends a TZif file, such as
 * "CET-1CEST,M3.5.0,M10.5.0/3". It gives the offsets after the last transition that the file lists
 * (RFC 8536, section 3.3). */
#pragma once
#include "base/macros.h"

typedef struct {
    enum { DAY_IN_MONTH, DAY_SKIPPING_LEAP_DAY, DAY_FROM_ZERO } form;
    int64_t month, week, day; /* For DAY_IN_MONTH, week 5 is the last and day 0 is Sunday. */
    int32_t time; /* Seconds after that day's midnight, on the clock before the change. */
} ClockChange;

typedef struct {
    int32_t standard_offset, summer_offset; /* Seconds east of UTC. Equal if clocks never change. */
    ClockChange start, end;                 /* Of summer time. */
} ZoneRule;

MUST_USE bool zone_rule_parse(Bytes text, ZoneRule *out);
int32_t zone_rule_offset(const ZoneRule *rule, int64_t utc_seconds);
