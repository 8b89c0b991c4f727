#include "client/batch/step_log.h"

_Static_assert(sizeof(LoggedStep) == 20 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a history is the same on every machine");

struct StepBlock {
    StepBlock *earlier;
    size_t references;
    size_t end; // the number of steps in it and before it
    LoggedSteps steps;
};

static size_t end_of(const StepBlock *block)
{
    return block ? block->end : 0;
}

StepLog step_log_copy(StepLog *log)
{
    if (log->recent.count > 0) {
        StepBlock block = {log->shared, 1, end_of(log->shared) + log->recent.count, log->recent};
        *log = (StepLog){memory_copy(&block, sizeof block)};
    }
    if (log->shared)
        log->shared->references++;
    return (StepLog){log->shared};
}

void step_log_free(StepLog *log)
{
    for (StepBlock *block = log->shared; block && --block->references == 0;) {
        StepBlock *earlier = block->earlier;
        array_free(&block->steps);
        free(block);
        block = earlier;
    }
    array_free(&log->recent);
    log->shared = NULL;
}

void step_log_write(const StepLog *log, Bytes *out)
{
    size_t shared_bytes = end_of(log->shared) * sizeof(LoggedStep);
    array_reserve(out, shared_bytes);
    for (const StepBlock *block = log->shared; block; block = block->earlier)
        memcpy(out->items + out->count + end_of(block->earlier) * sizeof(LoggedStep),
               block->steps.items, block->steps.count * sizeof(LoggedStep));
    out->count += shared_bytes;
    bytes_append(out, log->recent.items, log->recent.count * sizeof(LoggedStep));
}
