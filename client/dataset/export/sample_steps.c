#include "client/dataset/export/sample_steps.h"

// The most steps that are listed at once.
#define BATCH_STEPS 65536

static int32_t span_zero(const ActionSpan *span)
{
    return span->frame_skip > 1 ? span->origin : 0;
}

static void enter_span(SampleSteps *steps, size_t index)
{
    steps->span = index;
    if (index == steps->entry->spans.count)
        return;
    const ActionSpan *span = &steps->entry->spans.items[index];
    int32_t zero = span_zero(span), every = steps->every;
    int32_t observed = MAX(span->first - 1, zero);
    // After a filled frame, the next whole step.
    if (span->first - 1 > span->origin)
        observed = zero + (observed - zero + every - 1) / every * every;
    steps->next_observed = observed;
}

SampleSteps sample_steps_start(const PlanEntry *entry, int32_t every)
{
    SampleSteps steps = {entry, every};
    enter_span(&steps, 0);
    return steps;
}

bool sample_steps_next_batch(SampleSteps *steps)
{
    const PlanEntry *entry = steps->entry;
    steps->observed.count = steps->outcomes.count = 0;
    while (steps->span < entry->spans.count && steps->observed.count < BATCH_STEPS) {
        const ActionSpan *span = &entry->spans.items[steps->span];
        int32_t zero = span_zero(span), every = steps->every, observed = steps->next_observed;
        int32_t outcome =
            MIN(zero + ((observed - zero) / every + 1) * every, entry->frame_count - 1);
        if (observed >= span->last || outcome > span->last) {
            enter_span(steps, steps->span + 1);
            continue;
        }
        array_push(&steps->observed, observed);
        array_push(&steps->outcomes, outcome);
        steps->next_observed = outcome;
    }
    return steps->observed.count > 0;
}

void sample_steps_free(SampleSteps *steps)
{
    array_free(&steps->observed);
    array_free(&steps->outcomes);
}

size_t sample_steps_count(const PlanEntry *entry, int32_t every)
{
    SampleSteps steps = sample_steps_start(entry, every);
    size_t count = 0;
    while (sample_steps_next_batch(&steps))
        count += steps.observed.count;
    sample_steps_free(&steps);
    return count;
}
