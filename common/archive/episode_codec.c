#include "common/archive/episode_codec.h"

#include "common/archive/column_codec.h"
#include "common/base/text.h"
#include "common/codec/msgpack_io.h"

// Parsing takes many times the index's size in memory.
#define INDEX_MAX_BYTES ((size_t)64 * 1024)
// What the allocator takes for the shortest of strings.
#define STRING_OVERHEAD_BYTES 32

typedef enum TableId {
    TABLE_EPISODE,
    TABLE_FRAMES,
    TABLE_EVENTS,
    TABLE_CAPTURES,
    TABLE_ACTORS,
    TABLE_INFLUENCES,
    TABLE_ACTIONS,
    TABLE_COUNT,
} TableId;

static const struct {
    const char *name;
    const Field *fields;
    size_t row_bytes, rows_max;
} TABLES[TABLE_COUNT] = {
    {"episode", EPISODE_FIELDS, sizeof(EpisodeRow), 1},
    {"frames", FRAME_FIELDS, sizeof(FrameRow), EPISODE_FRAMES_MAX},
    {"events", EVENT_FIELDS, sizeof(EventRow) + STRING_OVERHEAD_BYTES, INT32_MAX},
    {"captures", CAPTURE_FIELDS, sizeof(CaptureRow), EPISODE_FRAMES_MAX},
    {"actors", ACTOR_FIELDS, sizeof(ActorRow), INT32_MAX},
    {"influences", INFLUENCE_FIELDS, sizeof(InfluenceRow), INT32_MAX},
    {"actions", ACTION_FIELDS, sizeof(ActionRow), INT32_MAX},
};

static RowSpan rows_of(Episode *episode, TableId table)
{
    const RowSpan spans[TABLE_COUNT] = {
        {&episode->row, 1, sizeof episode->row}, ROW_SPAN(episode->rows.frames),
        ROW_SPAN(episode->rows.events),          ROW_SPAN(episode->rows.captures),
        ROW_SPAN(episode->rows.actors),          ROW_SPAN(episode->rows.influences),
        ROW_SPAN(episode->rows.actions),
    };
    return spans[table];
}

// Counts a table's rows toward the episode's `bytes`, and fails if either is then over its limit.
static bool admit_rows(TableId table, size_t count, size_t *bytes, Error *error)
{
    if (count > TABLES[table].rows_max)
        return error_input(error, "it has %zu rows in its table '%s', and the most is %zu", count,
                           TABLES[table].name, TABLES[table].rows_max);
    *bytes += count * TABLES[table].row_bytes;
    return *bytes <= EPISODE_MAX_BYTES ||
           error_input(error, "its rows take more than %zu MiB", EPISODE_MAX_BYTES >> 20);
}

bool episode_can_encode(const Episode *episode, Error *error)
{
    // No column is larger than its part of the rows, so this also bounds the encoded size.
    size_t bytes = INDEX_MAX_BYTES + episode->scene.count;
    array_for_each (event, &episode->rows.events)
        bytes += strlen(event->data);
    Episode view = *episode;
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        RowSpan rows = rows_of(&view, table);
        if (!admit_rows(table, rows.count, &bytes, error))
            return false;
        for (const Field *field = TABLES[table].fields; field->name; field++)
            if (!column_is_readable(rows, field))
                return error_input(error, "its %s is not %s", field->name,
                                   field->codec ? "valid" : "printable UTF-8");
    }
    return true;
}

// Encoding

static void put_table(Bytes *index, Bytes *columns, TableId table, RowSpan rows)
{
    Bytes entries = {0};
    size_t entry_count = 0;
    for (const Field *field = TABLES[table].fields; field->name; field++) {
        size_t start = columns->count;
        column_put(columns, rows, field);
        if (columns->count == start)
            continue;
        wire_put_text(&entries, field->name);
        wire_put_int(&entries, (int64_t)(columns->count - start));
        entry_count += 2;
    }
    wire_put_array(index, 3);
    wire_put_text(index, TABLES[table].name);
    wire_put_int(index, (int64_t)rows.count);
    wire_put_array(index, entry_count);
    bytes_append(index, entries.items, entries.count);
    array_free(&entries);
}

void episode_encode(Bytes *out, const Episode *episode)
{
    Episode view = *episode;
    view.row.episode_key = 0;

    Bytes index = {0}, columns = {0};
    wire_put_array(&index, 2);
    wire_put_int(&index, (int64_t)episode->scene.count);
    wire_put_array(&index, TABLE_COUNT);
    for (TableId table = 0; table < TABLE_COUNT; table++)
        put_table(&index, &columns, table, rows_of(&view, table));

    uint32_t index_size = (uint32_t)index.count;
    bytes_append(out, &index_size, sizeof index_size);
    bytes_append(out, index.items, index.count);
    bytes_append(out, episode->scene.items, episode->scene.count);
    bytes_append(out, columns.items, columns.count);
    array_free(&index);
    array_free(&columns);
}

// Decoding

typedef struct Decoder {
    Episode *episode;
    Span rest;      // the bytes that nothing has claimed yet
    bool malformed; // the index is, or disagrees with the bytes
    size_t row_bytes;
    bool has_table[TABLE_COUNT];
} Decoder;

static Span take_bytes(Decoder *decoder, size_t size)
{
    if (size > decoder->rest.size) {
        decoder->malformed = true;
        size = 0;
    }
    Span taken = {decoder->rest.data, size};
    decoder->rest = (Span){taken.data + size, decoder->rest.size - size};
    return taken;
}

static size_t next_size(Cursor *cursor)
{
    return (size_t)cursor_int(cursor, 0, INT32_MAX);
}

#define ALLOCATE_ROWS(rows, number)                           \
    ((rows).items = memory_new(number, sizeof *(rows).items), \
     (rows).count = (rows).capacity = (number))

static void allocate_rows(RowBatch *rows, TableId table, size_t count)
{
    if (table == TABLE_FRAMES)
        ALLOCATE_ROWS(rows->frames, count);
    else if (table == TABLE_EVENTS)
        ALLOCATE_ROWS(rows->events, count);
    else if (table == TABLE_CAPTURES)
        ALLOCATE_ROWS(rows->captures, count);
    else if (table == TABLE_ACTORS)
        ALLOCATE_ROWS(rows->actors, count);
    else if (table == TABLE_INFLUENCES)
        ALLOCATE_ROWS(rows->influences, count);
    else if (table == TABLE_ACTIONS)
        ALLOCATE_ROWS(rows->actions, count);
}

// Returns TABLE_COUNT for a table that a later version added.
static TableId find_table(const char *name)
{
    TableId table = 0;
    while (table < TABLE_COUNT && !text_equal(TABLES[table].name, name))
        table++;
    return table;
}

static bool read_columns(Decoder *decoder, Cursor entries, TableId table, Error *error)
{
    uint64_t seen = 0; // a bit for each field; a statement has no more either
    while (entries.remaining > 0 && !decoder->malformed) {
        char name[NAME_SIZE];
        cursor_text(&entries, name, sizeof name);
        Span column = take_bytes(decoder, next_size(&entries));
        if (decoder->malformed)
            break;
        const Field *field = field_find(TABLES[table].fields, name, strlen(name));
        if (!field) {
            text_make_printable(name);
            return error_failed(error, "this program cannot keep the column '%s' of its table '%s'",
                                name, TABLES[table].name);
        }
        uint64_t bit = (uint64_t)1 << (field - TABLES[table].fields);
        if ((seen & bit) || !column_read(column, rows_of(decoder->episode, table), field))
            return error_input(error, "the column '%s' of its table '%s' is malformed", name,
                               TABLES[table].name);
        seen |= bit;
    }
    return true;
}

static bool read_table(Decoder *decoder, Cursor entry, Error *error)
{
    char name[NAME_SIZE];
    cursor_text(&entry, name, sizeof name);
    size_t count = next_size(&entry);
    if (decoder->malformed)
        return true;
    TableId table = find_table(name);
    if (table == TABLE_COUNT) {
        text_make_printable(name);
        return error_failed(error, "this program cannot keep its table '%s'", name);
    }
    if (decoder->has_table[table])
        return error_input(error, "it has the table '%s' twice", name);
    if (!admit_rows(table, count, &decoder->row_bytes, error))
        return false;
    decoder->has_table[table] = true;
    if (count > 0)
        allocate_rows(&decoder->episode->rows, table, count);
    return read_columns(decoder, cursor_array(&entry), table, error);
}

static bool read_contents(Decoder *decoder, const msgpack_object *index, Error *error)
{
    Cursor parts = cursor_over(index, &decoder->malformed);
    Span scene = take_bytes(decoder, next_size(&parts));
    bytes_append(&decoder->episode->scene, scene.data, scene.size);
    for (Cursor tables = cursor_array(&parts); tables.remaining > 0 && !decoder->malformed;)
        if (!read_table(decoder, cursor_array(&tables), error))
            return false;
    return (!decoder->malformed && decoder->rest.size == 0) ||
           error_input(error, "its index does not describe its bytes");
}

bool episode_decode(Span bytes, Episode *episode, Error *error)
{
    // Bundles of version 1 have no spec.
    *episode = (Episode){.row.spec.camera = {CAMERA_FOV_DEFAULT_DEG}};
    Decoder decoder = {.episode = episode, .rest = bytes};
    uint32_t index_size = UINT32_MAX;
    if (bytes.size >= sizeof index_size)
        memcpy(&index_size, take_bytes(&decoder, sizeof index_size).data, sizeof index_size);
    Document index;
    if (index_size > INDEX_MAX_BYTES ||
        !document_parse(&index, take_bytes(&decoder, index_size), error))
        return error_input(error, "its index is malformed");
    bool ok = read_contents(&decoder, &index.data, error);
    document_free(&index);

    episode->row.episode_key = 0;
    array_for_each (event, &episode->rows.events)
        if (!event->data)
            event->data = text_duplicate("");
    return ok;
}
