/* column/time_zone.h: offsets from UTC, from the system's tzdata. */
#pragma once
#include "base/compiler.h"

typedef struct TimeZone TimeZone; /* Immutable, in an arena. */

/* `name` is a region, an offset, or empty for the machine's own zone. Fails with INVALID_TIMEZONE.
 */
MUST_USE Status time_zone_load(Arena *arena, const char *name, const TimeZone **out, Error *error);
const char *time_zone_name(const TimeZone *zone);
