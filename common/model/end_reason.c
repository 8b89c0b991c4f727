#include "common/model/end_reason.h"

#include <stddef.h>

const char *const END_REASON_NAMES[] = {
    "",
    "goal",
    "fell",
    "timeout",
    "manual_abort",
    "capture_error",
    "io_error",
    "replay_source_end",
    NULL,
};
