#include "client/dataset/read/trajectory_source.h"

#include "client/dataset/read/finding_location.h"
#include "client/dataset/read/kept_chunks.h"
#include "client/dataset/read/trajectory.h"
#include "client/dataset/read/unreal_format.h"
#include "common/base/text.h"
#include "common/store/episode_rows.h"
#include "common/store/layout.h"

// The last chunk also takes the rows beyond the manifest's count, up to this many.
#define SURPLUS_ROWS_MAX 16384
#define TRAJECTORY_CHUNK_MAX_BYTES (16 * 1024 * 1024) // of its shots' events, in memory

typedef struct Chunk {
    LinePosition start;
    int32_t row_count;
    uint64_t hash; // of its lines
} Chunk;

typedef struct TrajectorySource {
    RowSource source;
    char *folder;
    TrajectoryFormat format;
    Array(Chunk) chunks;
} TrajectorySource;

static void measure_images(const char *folder, RowBatch *rows)
{
    array_for_each (capture, &rows->captures) {
        struct stat status;
        for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT && !capture->dropped; sensor++) {
            ImageName name = layout_image_name(sensor, capture->sim_frame);
            if (stat(path_join(folder, name.text).text, &status) == 0)
                capture->image_bytes += status.st_size;
        }
    }
}

static size_t event_bytes_from(const RowBatch *rows, size_t first)
{
    size_t bytes = 0;
    for (size_t i = first; i < rows->events.count; i++)
        bytes += sizeof(EventRow) + strlen(rows->events.items[i].data);
    return bytes;
}

// Appends up to `count` rows, and leaves `reader->lines_hash` as the hash of their lines.
static bool parse_rows(TrajectoryReader *reader, int32_t count, RowBatch *rows, LineNumbers *lines,
                       Error *error)
{
    size_t event_bytes = 0;
    reader->lines_hash = 0;
    reader->task_rows.values.instruction[0] = '\0'; // as if this chunk were read alone
    for (int32_t i = 0; i < count; i++) {
        size_t first_event = rows->events.count;
        if (!trajectory_read_row(reader, rows, error))
            return error->kind == ERROR_NONE;
        if (lines)
            line_numbers_add(lines, reader->file.line_number);
        event_bytes += event_bytes_from(rows, first_event);
        if (event_bytes > TRAJECTORY_CHUNK_MAX_BYTES)
            return error_input(error, "the \"combat_events\" of %d rows take more than %d bytes",
                               i + 1, TRAJECTORY_CHUNK_MAX_BYTES);
    }
    return true;
}

// Reading a chunk

// It opens the file each time, since a program may have thousands of episodes open.
static bool parse_again(const TrajectorySource *source, const Chunk *chunk, RowBatch *rows,
                        Error *error)
{
    int descriptor =
        episode_folder_open_file(source->folder, FOLDER_TRAJECTORY, &(size_t){0}, error);
    if (descriptor < 0)
        return false;
    Findings reported = {0}; // by the first pass
    TrajectoryReader reader = {
        trajectory_lines_from(descriptor), source->format, {.findings = &reported, .at = {"row"}}};
    bool ok = line_reader_seek(&reader.file, chunk->start, error) &&
              ((parse_rows(&reader, chunk->row_count, rows, NULL, error) &&
                reader.lines_hash == chunk->hash) ||
               error_failed(error, "has changed while it was being read"));
    line_reader_close(&reader.file);
    findings_free(&reported);
    measure_images(source->folder, rows);
    return ok;
}

static bool read_chunk(RowSource *base, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    (void)range;
    const TrajectorySource *source = (TrajectorySource *)base;
    if ((size_t)index < source->chunks.count &&
        !parse_again(source, &source->chunks.items[index], rows, error))
        return error_failed(error, "%s/%s %s", source->folder, FOLDER_TRAJECTORY, error->message);
    return true;
}

// A folder has no rows of its match.
static bool read_match(RowSource *base, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error)
{
    (void)base, (void)tables, (void)range, (void)rows, (void)error;
    return true;
}

static void close_source(RowSource *base)
{
    TrajectorySource *source = (TrajectorySource *)base;
    array_free(&source->chunks);
    free(source->folder);
    free(source);
}

static size_t held_bytes(RowSource *base)
{
    return ARRAY_BYTES(&((TrajectorySource *)base)->chunks);
}

// The first pass

typedef struct FirstPass {
    LoadedEpisode *loaded;
    TrajectorySource *source;
    TrajectoryReader reader;
    KeptChunks kept;
} FirstPass;

// Takes over the rows.
static void add_chunk(FirstPass *pass, LinePosition start, RowBatch *rows)
{
    TrajectorySource *source = pass->source;
    EpisodeRow *row = &pass->loaded->episode.row;
    array_push(&source->chunks,
               (Chunk){start, (int32_t)rows->frames.count, pass->reader.lines_hash});
    measure_images(source->folder, rows);
    array_for_each (frame, &rows->frames)
        row->filled_frames += frame->filled;
    array_for_each (capture, &rows->captures)
        row->image_bytes += capture->image_bytes;
    kept_chunks_offer(&pass->kept, rows);
    row_batch_free(rows);
}

static bool read_all_chunks(FirstPass *pass, Error *error)
{
    const Episode *episode = &pass->loaded->episode;
    for (int32_t index = 0;; index++) {
        bool is_last = index == episode_chunk_count(episode) - 1;
        int32_t count = EPISODE_CHUNK_FRAMES + (is_last ? SURPLUS_ROWS_MAX : 0);
        LinePosition start = line_reader_tell(&pass->reader.file);
        RowBatch rows = {0};
        bool ok = parse_rows(&pass->reader, count, &rows, &pass->loaded->lines, error);
        bool has_ended = rows.frames.count < (size_t)count;
        add_chunk(pass, start, &rows);
        if (!ok || has_ended)
            return ok;
        if (is_last)
            return error_input(error, "there are far more rows than trajectory_frames, which is %d",
                               episode->row.frame_count);
    }
}

bool trajectory_source_open(LoadedEpisode *loaded, int schema_version)
{
    static const RowSourceOps OPS = {read_chunk, read_match, NULL, close_source, held_bytes};
    FindingLocation location;
    Fault at = finding_location_of_file(&location, loaded, "row", FOLDER_TRAJECTORY);
    Error error;
    int descriptor = loaded_episode_open_file(loaded, FOLDER_TRAJECTORY, &(size_t){0}, &error);
    if (descriptor < 0) {
        findings_add(&loaded->findings, at, "%s", error.message);
        return false;
    }
    EpisodeRow *row = &loaded->episode.row;
    row->filled_frames = 0;
    TrajectorySource *source = memory_new(1, sizeof *source);
    *source = (TrajectorySource){
        {&OPS},
        text_duplicate(loaded->folder.text),
        {schema_version, !episode_is_foreign(row), row->spec.buttons, row->spec.observations}};
    loaded->episode.source = &source->source;

    FirstPass pass = {loaded,
                      source,
                      {trajectory_lines_from(descriptor),
                       source->format,
                       {.findings = &loaded->findings, .at = at}}};
    TrajectoryReader *reader = &pass.reader;
    bool ok = read_all_chunks(&pass, &error);
    kept_chunks_attach(&pass.kept, &loaded->episode);
    at.line = reader->file.line_number;
    at.frame = reader->row_index;
    if (!ok)
        findings_add(&loaded->findings, at, "%s", error.message);
    else if (reader->row_index > 0 && !reader->fields.failed)
        trajectory_check_end(reader, folder_end_reason(&row->ending));
    loaded->trajectory_sha256 = sha256_finish(&reader->file.digest);
    loaded->sizes.trajectory = reader->file.plain;
    line_reader_close(&reader->file);
    return ok && !reader->fields.failed;
}
