#include "client/pubg/time_span.h"

#include <ctype.h>
#include <time.h>

#include "common/base/text.h"

#define TO_THE_SECOND "%Y-%m-%dT%H:%M:%S"
#define FIRST_DIGIT_NS 100000000

static bool parse(const char *text, Moment *moment)
{
    struct tm calendar = {0};
    const char *rest = strptime(text, TO_THE_SECOND, &calendar);
    if (!rest)
        return false;
    *moment = (Moment){.is_known = true};
    if (*rest == '.') {
        rest++;
        for (int unit_ns = FIRST_DIGIT_NS; unit_ns > 0 && isdigit((unsigned char)*rest);
             unit_ns /= 10) {
            moment->nanoseconds += unit_ns * (*rest++ - '0');
            moment->fraction_digits++;
        }
    }
    if (*rest)
        rest = strptime(rest, "%z", &calendar);
    long east_s = calendar.tm_gmtoff;
    moment->seconds = timegm(&calendar) - east_s;
    return rest && !*rest;
}

static bool is_before(const Moment *a, const Moment *b)
{
    return a->seconds != b->seconds ? a->seconds < b->seconds : a->nanoseconds < b->nanoseconds;
}

bool time_span_add(TimeSpan *span, const char *text)
{
    Moment moment;
    if (!parse(text, &moment))
        return false;
    if (!span->first.is_known || is_before(&moment, &span->first))
        span->first = moment;
    if (!span->last.is_known || is_before(&span->last, &moment))
        span->last = moment;
    return true;
}

json_t *moment_json(Moment moment)
{
    struct tm calendar;
    char whole[32], fraction[16];
    if (!moment.is_known || !gmtime_r(&(time_t){moment.seconds}, &calendar) ||
        !strftime(whole, sizeof whole, TO_THE_SECOND, &calendar))
        return json_null();
    TEXT_FORMAT(fraction, ".%09d", moment.nanoseconds);
    int length = moment.fraction_digits > 0 ? 1 + moment.fraction_digits : 0;
    return json_sprintf("%s%.*sZ", whole, length, fraction);
}
