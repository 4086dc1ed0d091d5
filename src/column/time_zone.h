/* column/time_zone.h: offsets from UTC, from the system's tzdata. */
#pragma once
#include "base/compiler.h"

typedef struct TimeZone TimeZone; /* Immutable, in an arena. */

/* `name` is a region, an offset, or empty for the machine's own zone. Fails with INVALID_TIMEZONE.
 */
MUST_USE Status time_zone_load(Arena *arena, const char *name, const TimeZone **out, Error *error);
const char *time_zone_name(const TimeZone *zone);
bool time_zones_agree(const TimeZone *left, const TimeZone *right); /* By name or fixed offset. */

bool time_zone_was_unknown(const Error *error); /* Rather than, say, too large for the memory. */

int32_t time_zone_offset(const TimeZone *zone, int64_t utc_seconds); /* Seconds east of UTC. */

/* These convert microseconds since 1970, which beside the ends of time may need over 64 bits. */
Int128 time_zone_to_local(const TimeZone *zone, int64_t instant);
/* As in Java, a time that the clocks skip is moved later by the length of the gap, and a time that
 * they repeat is the earlier one. */
Int128 time_zone_to_instant(const TimeZone *zone, Int128 local);
/* The same, but a repeated time keeps the offset that holds at `origin` if it can. */
Int128 time_zone_to_instant_from(const TimeZone *zone, Int128 local, int64_t origin);
