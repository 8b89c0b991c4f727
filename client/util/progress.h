// A progress bar on standard error, with the rate and the time left. It shows only on a terminal.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress {
    const char *unit; // "episodes"
    int64_t total;
    bool on_terminal, visible;
    int64_t started_ns, drawn_ns;
} Progress;

Progress progress_start(int64_t total, const char *unit);

// `skipped` of the `done` took no time, and do not count toward the rate.
void progress_update(Progress *progress, int64_t done, int64_t skipped);

// Call before printing anything else. The next update brings the bar back.
void progress_erase(Progress *progress);

double progress_elapsed_s(const Progress *progress);
