#include "common/store/episode_images.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/store/episode_rows.h"

#define LATEST_ROWS_MAX 8192

bool capture_log_add(CaptureLog *log, const CaptureRow *capture, Error *error)
{
    if (log->latest.count == LATEST_ROWS_MAX) {
        Span rows = {(const uint8_t *)log->latest.items, log->latest.count * sizeof *capture};
        if (!log->file)
            log->file = tmpfile();
        if (!log->file || !file_write_all(fileno(log->file), rows))
            return error_failed(error, "cannot write a temporary file in " P_tmpdir ": %s",
                                strerror(errno));
        log->rows_in_file += log->latest.count;
        log->latest.count = 0;
    }
    array_push(&log->latest, *capture);
    ++*(capture->dropped ? &log->dropped : &log->frames);
    log->image_bytes += capture->image_bytes;
    return true;
}

void capture_log_free(CaptureLog *log)
{
    if (log->file)
        fclose(log->file);
    array_free(&log->latest);
    *log = (CaptureLog){0};
}

static bool read_rows(const CaptureLog *log, size_t first, size_t end, CaptureRow *rows,
                      Error *error)
{
    for (size_t i = MAX(first, log->rows_in_file); i < end; i++)
        rows[i - first] = log->latest.items[i - log->rows_in_file];
    if (first >= log->rows_in_file)
        return true;
    size_t size = (MIN(end, log->rows_in_file) - first) * sizeof *rows;
    return pread(fileno(log->file), rows, size, (off_t)(first * sizeof *rows)) == (ssize_t)size ||
           error_failed(error, "cannot read a temporary file: %s", strerror(errno));
}

// The index of the first row whose frame is not below `frame`.
static bool find_frame(const CaptureLog *log, int32_t frame, size_t *index, Error *error)
{
    *index = 0;
    for (size_t high = log->rows_in_file + log->latest.count; *index < high;) {
        size_t middle = (*index + high) / 2;
        CaptureRow capture = {0};
        if (!read_rows(log, middle, middle + 1, &capture, error))
            return false;
        if (capture.sim_frame < frame)
            *index = middle + 1;
        else
            high = middle;
    }
    return true;
}

bool capture_log_read(const CaptureLog *log, FrameRange range, RowBatch *rows, Error *error)
{
    size_t first, end;
    if (!find_frame(log, range.first, &first, error) || !find_frame(log, range.end, &end, error))
        return false;
    if (first >= end)
        return true;
    array_reserve(&rows->captures, end - first);
    if (!read_rows(log, first, end, &rows->captures.items[rows->captures.count], error))
        return false;
    rows->captures.count += end - first;
    return true;
}

// Another source's rows, with the captures of a log in place of its own.
typedef struct ReplacedSource {
    WrappingSource base;
    CaptureLog log;
} ReplacedSource;

static bool read_chunk(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    const ReplacedSource *own = (ReplacedSource *)source;
    if (!own->base.inner->ops->read_chunk(own->base.inner, index, range, rows, error))
        return false;
    rows->captures.count = 0;
    return capture_log_read(&own->log, range, rows, error);
}

static void close_source(RowSource *source)
{
    ReplacedSource *own = (ReplacedSource *)source;
    own->base.inner->ops->close(own->base.inner);
    capture_log_free(&own->log);
    free(own);
}

void episode_replace_images(Episode *episode, CaptureLog *log, CaptureSettings settings)
{
    static const RowSourceOps OPS = {read_chunk, wrapping_source_read_match,
                                     wrapping_source_read_keyframe, close_source};
    EpisodeRow *row = &episode->row;
    row->setup.capture = settings;
    row->intrinsics = camera_intrinsics(row->spec.camera, settings.width, settings.height);
    row->capture_frames = log->frames;
    row->capture_dropped = log->dropped;
    row->image_bytes = log->image_bytes;

    ReplacedSource *own = memory_new(1, sizeof *own);
    *own = (ReplacedSource){{{&OPS}, episode->source}, *log};
    episode->source = &own->base.source;
    *log = (CaptureLog){0};
}

void episode_forget_images(Episode *episode)
{
    episode_replace_images(episode, &(CaptureLog){0}, (CaptureSettings){0});
}
