#include "client/dataset/export/sample_steps.h"

static void add_span(SampleSteps *steps, const ActionSpan *span, int32_t frame_count, int32_t every)
{
    int32_t zero = span->frame_skip > 1 ? span->origin : 0;
    int32_t observed = MAX(span->first - 1, zero);
    // After a filled frame, the next whole step.
    if (span->first - 1 > span->origin)
        observed = zero + (observed - zero + every - 1) / every * every;
    while (observed < span->last) {
        int32_t outcome = MIN(zero + ((observed - zero) / every + 1) * every, frame_count - 1);
        if (outcome > span->last)
            break;
        array_push(&steps->observed, observed);
        array_push(&steps->outcomes, outcome);
        observed = outcome;
    }
}

SampleSteps sample_steps(const ActionSpans *spans, int32_t frame_count, int32_t every)
{
    SampleSteps steps = {0};
    array_for_each (span, spans)
        add_span(&steps, span, frame_count, every);
    return steps;
}

void sample_steps_free(SampleSteps *steps)
{
    array_free(&steps->observed);
    array_free(&steps->outcomes);
}

size_t sample_steps_count(const ActionSpans *spans, int32_t frame_count, int32_t every)
{
    SampleSteps steps = sample_steps(spans, frame_count, every);
    size_t count = steps.observed.count;
    sample_steps_free(&steps);
    return count;
}
