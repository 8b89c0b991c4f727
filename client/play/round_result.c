#include "client/play/round_result.h"

#include "common/base/text.h"

static RoundVerdict verdict_of(const StudyPlace *before, const StudyPlace *after)
{
    if (after->round != before->round || after->practice != before->practice)
        return ROUND_DONE;
    return after->retries_used > before->retries_used ? ROUND_RETRY : ROUND_INTERRUPTED;
}

RoundResult round_result_of(const StudyPlace *before, const StudyPlace *after, int32_t retries)
{
    RoundResult result = {verdict_of(before, after)};
    if (result.verdict == ROUND_RETRY && !after->out_of_time)
        TEXT_FORMAT(result.text, "You play it again: that is retry %d of %d.", after->retries_used,
                    retries);
    else if (result.verdict != ROUND_INTERRUPTED)
        TEXT_COPY(result.text, before->practice ? "It was practice, and does not count."
                               : result.verdict == ROUND_DONE ? "It is saved, and counts."
                                                              : "It does not count.");
    return result;
}

TimeLeftText round_result_time_left(const StudyPlace *place)
{
    int32_t left_s = place->time_left_s;
    int32_t count = left_s < 120 ? left_s : left_s < 7200 ? left_s / 60 : left_s / 3600;
    const char *unit = left_s < 120 ? "second" : left_s < 7200 ? "minute" : "hour";
    TimeLeftText result = {""};
    if (left_s > 0)
        TEXT_FORMAT(result.text, "You have %d %s%s left for the study.", count, unit,
                    text_plural(count));
    return result;
}
