#include "client/telemetry/time_span.h"

#include <ctype.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/text.h"

static bool parse(const char *text, Moment *moment)
{
    struct tm calendar = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &calendar);
    if (!rest || !TEXT_COPY(moment->text, text))
        return false;
    moment->nanoseconds = 0;
    if (*rest == '.') {
        rest++;
        for (int64_t unit = NS_PER_S / 10; unit > 0 && isdigit((unsigned char)*rest); unit /= 10)
            moment->nanoseconds += unit * (*rest++ - '0');
    }
    if (*rest && (!(rest = strptime(rest, "%z", &calendar)) || *rest))
        return false;
    long east_s = calendar.tm_gmtoff;
    moment->seconds = timegm(&calendar) - east_s;
    return true;
}

static bool is_before(const Moment *a, const Moment *b)
{
    return a->seconds != b->seconds ? a->seconds < b->seconds : a->nanoseconds < b->nanoseconds;
}

void time_span_add(TimeSpan *span, const char *text)
{
    Moment moment;
    if (!parse(text, &moment))
        return;
    if (!span->first.text[0] || is_before(&moment, &span->first))
        span->first = moment;
    if (!span->last.text[0] || is_before(&span->last, &moment))
        span->last = moment;
}
