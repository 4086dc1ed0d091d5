/* The calendar, against the C library's. */
#include "column/calendar.h"

#include <setjmp.h>
#include <stdarg.h>
#include <time.h>

#include <cmocka.h>

static void check_day(int64_t days) {
    struct tm expected;
    assert_non_null(gmtime_r(&(time_t){days * SECONDS_PER_DAY}, &expected));
    CivilDate date = calendar_date((int32_t)days);
    assert_int_equal(date.year, expected.tm_year + 1900);
    assert_int_equal(date.month, expected.tm_mon + 1);
    assert_int_equal(date.day, expected.tm_mday);
    assert_int_equal(calendar_weekday(days), expected.tm_wday);
    assert_true(calendar_is_valid(date));
    assert_int_equal(calendar_days(date), days);
}

static void every_day_of_two_eras_converts_both_ways(void **state) {
    for (int64_t days = -DAYS_PER_ERA - 1; days <= DAYS_PER_ERA + 1; days++) check_day(days);
}

static void the_whole_range_of_days_converts_both_ways(void **state) {
    for (int64_t days = INT32_MIN; days <= INT32_MAX; days += 99991) check_day(days);
    check_day(INT32_MAX);
}

static void added_months_stop_at_the_end_of_the_month(void **state) {
    int32_t start = (int32_t)calendar_days((CivilDate){2000, 1, 31});
    assert_int_equal(calendar_add_months(start, 1), calendar_days((CivilDate){2000, 2, 29}));
    assert_int_equal(calendar_add_months(start, 1201), calendar_days((CivilDate){2100, 2, 28}));
    assert_int_equal(calendar_add_months(start, -24002), calendar_days((CivilDate){-1, 11, 30}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_of_two_eras_converts_both_ways),
        cmocka_unit_test(the_whole_range_of_days_converts_both_ways),
        cmocka_unit_test(added_months_stop_at_the_end_of_the_month),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
