#include "common/store/episode_digest.h"

#include "common/base/hash.h"
#include "common/store/episode_rows.h"

// The digest has all events after all frames. With more than this they take a second pass.
#define HELD_EVENTS_MAX_BYTES ((size_t)1024 * 1024)

// What counts as played

static EpisodeRow played_row(const Episode *episode)
{
    EpisodeRow row = episode->row;
    row.setup.capture = (CaptureSettings){0};
    row.intrinsics = camera_intrinsics(row.spec.camera, 0, 0);
    row.episode_key = row.image_bytes = 0;
    row.capture_frames = row.capture_dropped = row.spec.render_version = 0;
    // These are derived, and a copy in format 1 lacks them.
    row.layout_hash[0] = '\0';
    row.layout_seed = 0;
    return row;
}

static bool read_played_chunk(const Episode *episode, int32_t index, RowBatch *rows, Error *error)
{
    if (!episode_read_chunk(episode, index, rows, error))
        return false;
    if (!episode->row.cuts_recorded)
        array_for_each (frame, &rows->frames)
            frame_clear_cut_and_steering(frame);
    return true;
}

// Hashing

// The reason goes in by its number, and the rest only where a script gave it, so that the digests
// in published reports stay true.
static void put_ending(Bytes *out, const char *name, const Ending *ending)
{
    if (ending->reason == END_NONE)
        return;
    bytes_append(out, name, strlen(name) + 1);
    bytes_append(out, &ending->reason, sizeof ending->reason);
    if (ending->reason == END_SCRIPT)
        bytes_append(out, ending->word, strlen(ending->word) + 1);
    if (ending->success && ending->reason != END_GOAL)
        bytes_append(out, "success", sizeof "success");
}

// A field that is zero, empty or its default is skipped, so that a column added later changes no
// digest.
static void put_row(Bytes *out, const Field *fields, const void *row)
{
    static const uint64_t ZERO = 0;
    for (const Field *field = fields; field->name; field++) {
        const char *value = &FIELD_VALUE(char, row, field);
        if (field->codec == &ENDING_NAME_CODEC)
            put_ending(out, field->name, &FIELD_VALUE(Ending, row, field));
        if (field->codec == &ENDING_NAME_CODEC || field->accessor == &ENDING_SUCCESS_ACCESSOR)
            continue;
        if (field->type == FIELD_STRING)
            value = FIELD_VALUE(const char *, row, field);
        FieldNumber part;
        if (field->accessor) {
            part = field_get(field, row);
            value = (const char *)&part;
        }
        FieldText formatted;
        if (field->type == FIELD_CODEC) {
            formatted = field->codec->format(value);
            value = strcmp(formatted.text, field->codec->default_text) == 0 ? "" : formatted.text;
        }
        bool is_text =
            field->type == FIELD_TEXT || field->type == FIELD_STRING || field->type == FIELD_CODEC;
        if (is_text ? value[0] == '\0' : memcmp(value, &ZERO, field->size) == 0)
            continue;
        // SQLite reads -0.0 back as 0.0.
        if (field->type == FIELD_DOUBLE && field_get(field, row).as_double == 0)
            continue;
        bytes_append(out, field->name, strlen(field->name) + 1);
        bytes_append(out, value, is_text ? strlen(value) + 1 : field->size);
    }
    array_push(out, '\n');
}

static void hash_and_clear(Sha256 *state, Bytes *bytes)
{
    sha256_add(state, bytes_span(bytes));
    bytes->count = 0;
}

#define HASH_ROWS(state, scratch, fields, rows) \
    array_for_each (row, rows)                  \
    put_row(scratch, fields, row), hash_and_clear(state, scratch)

static bool hash_own_rows(Sha256 *state, const Episode *episode, Error *error)
{
    RowBatch rows = {0};
    Bytes scratch = {0}, events = {0};
    int32_t count = episode_chunk_count(episode), chunks_held = 0;
    bool ok = true;
    for (int32_t i = 0; ok && i < count; i++) {
        ok = read_played_chunk(episode, i, &rows, error);
        HASH_ROWS(state, &scratch, FRAME_FIELDS, &rows.frames);
        if (events.count > HELD_EVENTS_MAX_BYTES)
            continue;
        array_for_each (event, &rows.events)
            put_row(&events, EVENT_FIELDS, event);
        chunks_held++;
    }
    hash_and_clear(state, &events);
    for (int32_t i = chunks_held; ok && i < count; i++) {
        ok = episode_read_chunk(episode, i, &rows, error);
        HASH_ROWS(state, &scratch, EVENT_FIELDS, &rows.events);
    }
    array_free(&events);
    array_free(&scratch);
    row_batch_free(&rows);
    return ok;
}

static bool hash_match_table(Sha256 *state, const Episode *episode, MatchTables table, Error *error)
{
    RowBatch rows = {0};
    Bytes scratch = {0};
    bool ok = true;
    for (FrameRange left = episode_match_range(episode); ok && left.first < left.end;) {
        ok = episode_read_match(episode, table, &left, &rows, error);
        HASH_ROWS(state, &scratch, ACTOR_FIELDS, &rows.actors);
        HASH_ROWS(state, &scratch, ACTION_FIELDS, &rows.actions);
    }
    array_free(&scratch);
    row_batch_free(&rows);
    return ok;
}

bool episode_digest(const Episode *episode, Sha256Text *digest, Error *error)
{
    Sha256 state = sha256_start();
    Bytes scratch = {0};
    EpisodeRow played = played_row(episode);
    put_row(&scratch, EPISODE_FIELDS, &played);
    hash_and_clear(&state, &scratch);
    bool ok = hash_own_rows(&state, episode, error) &&
              hash_match_table(&state, episode, MATCH_ACTORS, error);
    HASH_ROWS(&state, &scratch, INFLUENCE_FIELDS, &episode->influences);
    ok = ok && hash_match_table(&state, episode, MATCH_ACTIONS, error);
    sha256_add(&state, bytes_span(&episode->scene));
    array_free(&scratch);
    *digest = ok ? sha256_finish(&state) : (Sha256Text){0};
    return ok;
}

bool episode_images_hash(const Episode *episode, uint64_t *hash, Error *error)
{
    CaptureSettings settings = episode->row.setup.capture;
    const int32_t numbers[] = {settings.width, settings.height, settings.every,
                               episode->row.spec.render_version};
    Hasher hasher = {.seed = hash_bytes(numbers, sizeof numbers, 0)};
    RowBatch rows = {0};
    bool ok = true;
    for (int32_t i = 0; ok && settings.every != 0 && i < episode_chunk_count(episode); i++) {
        ok = episode_read_chunk(episode, i, &rows, error);
        array_for_each (capture, &rows.captures)
            hasher_add(&hasher, capture->dropped ? 0 : capture->pixel_hash);
    }
    row_batch_free(&rows);
    *hash = hasher_finish(&hasher);
    return ok;
}

// Comparing

static bool row_is_same(const Field *fields, const void *a, const void *b)
{
    for (const Field *field = fields; field->name; field++) {
        // SQLite reads -0.0 back as 0.0.
        if (field->type == FIELD_DOUBLE && field_get(field, a).as_double == 0 &&
            field_get(field, b).as_double == 0)
            continue;
        if (!field_is_equal(field, a, b))
            return false;
    }
    return true;
}

// Compares all of `part` with the rows of `whole` from `*next` on, and moves `next` past them.
static bool rows_continue(const Field *fields, size_t row_size, const void *whole,
                          size_t whole_count, size_t *next, const void *part, size_t part_count)
{
    for (size_t i = 0; i < part_count; i++, ++*next)
        if (*next == whole_count || !row_is_same(fields, (const char *)whole + *next * row_size,
                                                 (const char *)part + i * row_size))
            return false;
    return true;
}

#define ROWS_CONTINUE(fields, whole, next, part)                                                   \
    rows_continue(fields, sizeof *(whole).items, (whole).items, (whole).count, next, (part).items, \
                  (part).count)
#define ROWS_ARE_SAME(fields, a, b) \
    ((a).count == (b).count && ROWS_CONTINUE(fields, a, &(size_t){0}, b))

static InfluenceRows influences_before(const Episode *episode, int32_t world_frame)
{
    InfluenceRows rows = episode->influences;
    while (rows.count > 0 && rows.items[rows.count - 1].world_frame >= world_frame)
        rows.count--;
    return rows;
}

bool episode_influences_are_same(const Episode *a, const Episode *b, int32_t end_world_frame)
{
    InfluenceRows first = influences_before(a, end_world_frame),
                  second = influences_before(b, end_world_frame);
    return ROWS_ARE_SAME(INFLUENCE_FIELDS, first, second);
}

// Sources end their chunks at different frames, so this reads `b` until it has covered one of `a`.
static bool compare_match_chunk(const RowBatch *of_a, const Episode *b, FrameRange range,
                                RowBatch *of_b, bool *is_same, Error *error)
{
    size_t actor = 0, action = 0;
    while (*is_same && range.first < range.end) {
        if (!episode_read_match(b, MATCH_ACTORS | MATCH_ACTIONS, &range, of_b, error))
            return false;
        *is_same = ROWS_CONTINUE(ACTOR_FIELDS, of_a->actors, &actor, of_b->actors) &&
                   ROWS_CONTINUE(ACTION_FIELDS, of_a->actions, &action, of_b->actions);
    }
    *is_same = *is_same && actor == of_a->actors.count && action == of_a->actions.count;
    return true;
}

bool episode_match_is_same(const Episode *a, const Episode *b, int32_t end_world_frame,
                           bool *is_same, Error *error)
{
    *is_same = true;
    RowBatch of_a = {0}, of_b = {0};
    bool ok = true;
    for (FrameRange left = {INT32_MIN, end_world_frame}; ok && *is_same && left.first < left.end;) {
        int32_t start = left.first;
        ok = episode_read_match(a, MATCH_ACTORS | MATCH_ACTIONS, &left, &of_a, error) &&
             compare_match_chunk(&of_a, b, (FrameRange){start, left.first}, &of_b, is_same, error);
    }
    row_batch_free(&of_a);
    row_batch_free(&of_b);
    return ok;
}

bool episode_is_same(const Episode *a, const Episode *b, bool *is_same, Error *error)
{
    EpisodeRow first = played_row(a), second = played_row(b);
    *is_same =
        row_is_same(EPISODE_FIELDS, &first, &second) && a->scene.count == b->scene.count &&
        (a->scene.count == 0 || memcmp(a->scene.items, b->scene.items, a->scene.count) == 0) &&
        ROWS_ARE_SAME(INFLUENCE_FIELDS, a->influences, b->influences);
    RowBatch of_a = {0}, of_b = {0};
    bool ok = true;
    for (int32_t i = 0; ok && *is_same && i < episode_chunk_count(a); i++) {
        ok = read_played_chunk(a, i, &of_a, error) && read_played_chunk(b, i, &of_b, error);
        *is_same = ROWS_ARE_SAME(FRAME_FIELDS, of_a.frames, of_b.frames) &&
                   ROWS_ARE_SAME(EVENT_FIELDS, of_a.events, of_b.events);
    }
    row_batch_free(&of_a);
    row_batch_free(&of_b);
    return ok &&
           (!*is_same || episode_match_is_same(a, b, episode_match_range(a).end, is_same, error));
}
