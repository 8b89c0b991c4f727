// Why an episode ended.
#pragma once

#include <stdbool.h>

typedef enum EndReason {
    END_NONE,
    END_GOAL,
    END_FELL,
    END_TIMEOUT,
    END_MANUAL_ABORT,
    END_CAPTURE_ERROR,
    END_IO_ERROR,
    END_REPLAY_SOURCE_END,
} EndReason;

// By EndReason, and NULL-terminated. END_NONE is "".
extern const char *const END_REASON_NAMES[];

// Whether the world itself ended the episode, as opposed to something outside it.
static inline bool end_reason_is_natural(EndReason reason)
{
    return reason == END_GOAL || reason == END_FELL || reason == END_TIMEOUT;
}
