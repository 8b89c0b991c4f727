#include "client/util/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/text.h"

#define REDRAW_NS (100 * NS_PER_MS)
#define BAR_COLUMNS 24
#define CLEAR_TO_END "\033[K"

Progress progress_start(int64_t total, const char *unit)
{
    return (Progress){unit, total, .on_terminal = isatty(STDERR_FILENO),
                      .started_ns = clock_now_ns()};
}

double progress_elapsed_s(const Progress *progress)
{
    return (double)(clock_now_ns() - progress->started_ns) / NS_PER_S;
}

static int terminal_columns(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void progress_update(Progress *progress, int64_t done, int64_t skipped)
{
    int64_t now_ns = progress->on_terminal ? clock_now_ns() : 0;
    if (now_ns - progress->drawn_ns < REDRAW_NS)
        return;
    progress->drawn_ns = now_ns;
    progress->visible = true;
    done = MIN(done, progress->total);

    char bar[BAR_COLUMNS + 1] = "", pace[64] = "", line[160];
    for (int i = 0; i < BAR_COLUMNS; i++)
        bar[i] = (double)done / (double)progress->total * BAR_COLUMNS >= i + 1 ? '#' : '.';
    // Work finishes in batches, so the first moments say little about the rate.
    if (done > skipped && progress_elapsed_s(progress) >= 1) {
        double rate = (double)(done - skipped) / progress_elapsed_s(progress);
        int64_t left_s = (int64_t)MIN((double)(progress->total - done) / rate + 0.5, 1e9);
        TEXT_FORMAT(pace, "  %.1f/s  %" PRId64 ":%02d:%02d left", rate, left_s / 3600,
                    (int)(left_s / 60 % 60), (int)(left_s % 60));
    }
    TEXT_FORMAT(line, "[%s] %" PRId64 "/%" PRId64 " %s%s", bar, done, progress->total,
                progress->unit, pace);
    fprintf(stderr, "\r%.*s" CLEAR_TO_END, terminal_columns() - 1, line);
}

void progress_erase(Progress *progress)
{
    if (progress->visible)
        fputs("\r" CLEAR_TO_END, stderr);
    progress->visible = false;
}
