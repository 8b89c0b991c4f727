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

static bool read_row(const CaptureLog *log, size_t index, CaptureRow *capture, Error *error)
{
    if (index >= log->rows_in_file) {
        *capture = log->latest.items[index - log->rows_in_file];
        return true;
    }
    return pread(fileno(log->file), capture, sizeof *capture, (off_t)(index * sizeof *capture)) ==
               sizeof *capture ||
           error_failed(error, "cannot read a temporary file: %s", strerror(errno));
}

static bool read_range(const CaptureLog *log, FrameRange range, RowBatch *rows, Error *error)
{
    size_t count = log->rows_in_file + log->latest.count, low = 0;
    CaptureRow capture;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (!read_row(log, middle, &capture, error))
            return false;
        if (capture.sim_frame < range.first)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count; low++) {
        if (!read_row(log, low, &capture, error))
            return false;
        if (capture.sim_frame >= range.end)
            break;
        array_push(&rows->captures, capture);
    }
    return true;
}

// Another source's rows, with the captures of a log in place of its own.
typedef struct ReplacedSource {
    RowSource source;
    RowSource *original;
    CaptureLog log;
} ReplacedSource;

static bool read_chunk(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    const ReplacedSource *own = (ReplacedSource *)source;
    if (!own->original->ops->read_chunk(own->original, index, range, rows, error))
        return false;
    rows->captures.count = 0;
    return read_range(&own->log, range, rows, error);
}

static bool read_match(RowSource *source, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error)
{
    RowSource *original = ((ReplacedSource *)source)->original;
    return original->ops->read_match(original, tables, range, rows, error);
}

static bool read_keyframe(RowSource *source, int32_t world_frame, Keyframe *keyframe, Error *error)
{
    RowSource *original = ((ReplacedSource *)source)->original;
    return !original->ops->read_keyframe ||
           original->ops->read_keyframe(original, world_frame, keyframe, error);
}

static void close_source(RowSource *source)
{
    ReplacedSource *own = (ReplacedSource *)source;
    own->original->ops->close(own->original);
    capture_log_free(&own->log);
    free(own);
}

void episode_replace_images(Episode *episode, CaptureLog *log, CaptureSettings settings)
{
    static const RowSourceOps OPS = {read_chunk, read_match, read_keyframe, close_source};
    EpisodeRow *row = &episode->row;
    row->setup.capture = settings;
    row->intrinsics = camera_intrinsics(row->spec.camera, settings.width, settings.height);
    row->capture_frames = log->frames;
    row->capture_dropped = log->dropped;
    row->image_bytes = log->image_bytes;

    // TRANSITION: for the code that still reads `episode->rows`, up to the next blank line.
    episode->rows.captures.count = 0;
    if (episode->rows.frames.count > 0)
        read_range(log, (FrameRange){INT32_MIN, INT32_MAX}, &episode->rows, &(Error){0});
    if (!episode->source) {
        capture_log_free(log);
        return;
    }

    ReplacedSource *own = memory_new(1, sizeof *own);
    *own = (ReplacedSource){{&OPS}, episode->source, *log};
    episode->source = &own->source;
    *log = (CaptureLog){0};
}

void episode_forget_images(Episode *episode)
{
    episode_replace_images(episode, &(CaptureLog){0}, (CaptureSettings){0});
}
