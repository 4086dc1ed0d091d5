/* Time zones, against the C library's reading of the same files and rules. */
#include "column/calendar.h"
#include "column/time_zone.h"
#include "column/zone_rule.h"

#include <cmocka.h>
#include <stdlib.h>
#include <time.h>

static Memory memory;
static Pool pool = {.memory = &memory};
static Arena arena = {.pool = &pool};

static const TimeZone *load(const char *name) {
    const TimeZone *zone;
    Error error;
    if (time_zone_load(&arena, name, &zone, &error) == STATUS_OK) return zone;
    assert_true(time_zone_was_unknown(&error));
    return NULL;
}

static void set_machine_zone(const char *name) {
    setenv("TZ", name, 1);
    tzset();
}

static long machine_offset(time_t seconds) {
    struct tm local;
    return localtime_r(&seconds, &local)->tm_gmtoff;
}

static int64_t new_year(int32_t year) {
    return calendar_days((CivilDate){year, 1, 1}) * SECONDS_PER_DAY;
}

static void regions_agree_with_the_c_library(void **state) {
    static const char *const names[] = {
        "America/Los_Angeles", "Europe/Dublin", "Australia/Lord_Howe", "Africa/Casablanca",
        "Pacific/Apia",        "America/Nuuk",  "Asia/Kathmandu",      "Etc/GMT+5"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        const TimeZone *zone = load(names[index]);
        assert_non_null(zone);
        set_machine_zone(names[index]);
        for (int64_t seconds = new_year(1850); seconds < new_year(2120);
             seconds += INT64_C(101) * 3600) {
            assert_int_equal(time_zone_offset(zone, seconds), machine_offset(seconds));
            int64_t instant = seconds * MICROS_PER_SECOND;
            Int128 local = time_zone_to_local(zone, instant);
            assert_true(time_zone_to_instant_from(zone, local, instant) == instant);
            Int128 earliest = time_zone_to_instant(zone, local);
            assert_true(earliest <= instant &&
                        time_zone_to_local(zone, (int64_t)earliest) == local);
        }
    }
}

static void rules_agree_with_the_c_library(void **state) {
    static const char *const rules[] = {
        "CET-1CEST,M3.5.0,M10.5.0/3", "<-02>2<-01>,M3.5.0/-1,M10.5.0/0",
        "AAA-10:30BBB-11,M10.1.0,M4.1.0", "AAA3BBB,J60/26,J300", "AAA3BBB,59,300/1:30"};
    for (size_t index = 0; index < COUNT_OF(rules); index++) {
        ZoneRule rule;
        assert_true(zone_rule_parse(bytes_of(rules[index]), &rule));
        set_machine_zone(rules[index]);
        for (int64_t seconds = new_year(2039); seconds < new_year(2041); seconds += 1800) {
            assert_int_equal(zone_rule_offset(&rule, seconds), machine_offset(seconds));
        }
    }
}

static void offsets_are_read_in_each_form(void **state) {
    assert_int_equal(time_zone_offset(load("+8"), 0), 8 * 3600);
    assert_int_equal(time_zone_offset(load("GMT-0130"), 0), -5400);
    assert_int_equal(time_zone_offset(load("UT+01:02:03"), 0), 3723);
    assert_string_equal(time_zone_name(load("UTC+5:45")), "+05:45");
    assert_string_equal(time_zone_name(load("Z")), "UTC");
}

static void other_names_are_refused(void **state) {
    static const char *const names[] = {
        "Mars/Olympus", "America", "leapseconds", "Europe/../Europe/Paris",
        "+18:01",       "+01:60",  "UTC+",        "8"};
    for (size_t index = 0; index < COUNT_OF(names); index++) assert_null(load(names[index]));
}

static void the_machines_zone_follows_the_environment(void **state) {
    set_machine_zone(":Asia/Tokyo");
    assert_string_equal(time_zone_name(load("")), "Asia/Tokyo");
    set_machine_zone("Mars/Olympus");
    assert_string_equal(time_zone_name(load("")), "UTC");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_agree_with_the_c_library),
        cmocka_unit_test(rules_agree_with_the_c_library),
        cmocka_unit_test(offsets_are_read_in_each_form),
        cmocka_unit_test(other_names_are_refused),
        cmocka_unit_test(the_machines_zone_follows_the_environment),
    };
    memory_init(&memory, 64 << 20);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&arena);
    memory_destroy(&memory);
    return failures;
}
