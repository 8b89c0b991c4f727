// What the checks cannot verify about an episode, and why (docs/reference/validation.md).
#pragma once

#include "client/dataset/read/source.h"

typedef struct UnverifiedReason {
    const char *name;
    const char *message; // what is not verified, and the cause
    bool (*applies)(const LoadedEpisode *loaded);
    bool is_warning; // a newer program could verify it
} UnverifiedReason;

#define UNVERIFIED_REASON_COUNT 5
extern const UnverifiedReason UNVERIFIED_REASONS[UNVERIFIED_REASON_COUNT];
