// The episodes that a command could not do, while it went on with the others.
#pragma once

#include <jansson.h>

#include "client/util/progress.h"
#include "common/base/array.h"

typedef struct Failure {
    char *episode_id, *message;
} Failure;

// A zeroed one is empty.
typedef Array(Failure) Failures;

// Also names it on standard error, clear of the progress bar.
void failures_add(Failures *failures, Progress *progress, const char *episode_id,
                  const char *message);
void failures_free(Failures *failures);

json_t *failures_json(const Failures *failures);
