#include "column/zone_rule.h"

#include "column/calendar.h"
#include "column/scanner.h"

static bool scan_abbreviation(Bytes *text) {
    if (scan_byte(text, '<')) {
        while (text->size > 0 && text->data[0] != '>') scan_skip(text, 1);
        return scan_byte(text, '>');
    }
    size_t size = 0;
    while (size < text->size && ascii_lower(text->data[size]) != ascii_upper(text->data[size]))
        size++;
    scan_skip(text, size);
    return size >= 3;
}

static bool scan_time(Bytes *text, int32_t *out) {
    bool negative = scan_sign(text);
    int64_t hours, minutes = 0, seconds = 0;
    if (!scan_number(text, 1, 3, &hours)) return false;
    if (scan_byte(text, ':') && !scan_number(text, 1, 2, &minutes)) return false;
    if (scan_byte(text, ':') && !scan_number(text, 1, 2, &seconds)) return false;
    *out = (int32_t)(hours * 3600 + minutes * 60 + seconds) * (negative ? -1 : 1);
    return true;
}

static bool scan_offset(Bytes *text, int32_t *out) {
    if (!scan_time(text, out)) return false;
    *out = -*out; /* POSIX counts westward. */
    return true;
}

static bool scan_change(Bytes *text, ClockChange *change) {
    if (!scan_byte(text, ',')) return false;
    if (scan_byte(text, 'M')) {
        change->form = DAY_IN_MONTH;
        bool scanned = scan_number(text, 1, 2, &change->month) && scan_byte(text, '.') &&
                       scan_number(text, 1, 1, &change->week) && scan_byte(text, '.');
        if (!scanned || change->month < 1 || change->month > 12) return false;
    } else {
        change->form = scan_byte(text, 'J') ? DAY_SKIPPING_LEAP_DAY : DAY_FROM_ZERO;
    }
    change->time = 2 * 3600;
    if (!scan_number(text, 1, 3, &change->day)) return false;
    return !scan_byte(text, '/') || scan_time(text, &change->time);
}

bool zone_rule_parse(Bytes text, ZoneRule *out) {
    *out = (ZoneRule){0};
    if (!scan_abbreviation(&text) || !scan_offset(&text, &out->standard_offset)) return false;
    out->summer_offset = out->standard_offset;
    if (text.size == 0) return true;
    if (!scan_abbreviation(&text) || text.size == 0) return false;
    out->summer_offset += 3600;
    if (text.data[0] != ',' && !scan_offset(&text, &out->summer_offset)) return false;
    return scan_change(&text, &out->start) && scan_change(&text, &out->end) && text.size == 0;
}

static int64_t day_of_change(const ClockChange *change, int32_t year) {
    switch (change->form) {
    case DAY_IN_MONTH: {
        int32_t month = (int32_t)change->month;
        int64_t first = calendar_days((CivilDate){year, month, 1});
        int64_t day =
            floor_modulo(change->day - calendar_weekday(first), 7) + 7 * (change->week - 1);
        return first + (day < calendar_month_length(year, month) ? day : day - 7);
    }
    case DAY_SKIPPING_LEAP_DAY:
        if (change->day >= 60) return calendar_days((CivilDate){year, 3, 1}) + change->day - 60;
        return calendar_days((CivilDate){year, 1, 1}) + change->day - 1;
    case DAY_FROM_ZERO: return calendar_days((CivilDate){year, 1, 1}) + change->day;
    }
    UNREACHABLE();
}

static int64_t instant_of_change(const ClockChange *change, int32_t year, int32_t offset_before) {
    return day_of_change(change, year) * SECONDS_PER_DAY + change->time - offset_before;
}

int32_t zone_rule_offset(const ZoneRule *rule, int64_t utc_seconds) {
    if (rule->standard_offset == rule->summer_offset) return rule->standard_offset;
    int64_t days = floor_divide(utc_seconds + rule->standard_offset, SECONDS_PER_DAY);
    int32_t year = calendar_date((int32_t)days).year;
    int64_t start = instant_of_change(&rule->start, year, rule->standard_offset);
    int64_t end = instant_of_change(&rule->end, year, rule->summer_offset);
    bool summer = start < end ? utc_seconds >= start && utc_seconds < end
                              : utc_seconds >= start || utc_seconds < end;
    return summer ? rule->summer_offset : rule->standard_offset;
}
