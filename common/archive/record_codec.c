#include "common/archive/record_codec.h"

#include "common/archive/column_codec.h"
#include "common/base/text.h"
#include "common/codec/msgpack_io.h"

// Parsing takes many times the index's size in memory.
#define INDEX_MAX_BYTES ((size_t)64 * 1024)
// What the allocator takes for the shortest of strings.
#define STRING_OVERHEAD_BYTES 32
// What version 1 counted for these rows, so that its largest episodes still open.
#define FRAME_ROW_BYTES 192
#define ACTOR_ROW_BYTES 328

typedef enum TableId {
    TABLE_EPISODE,
    TABLE_FRAMES,
    TABLE_EVENTS,
    TABLE_CAPTURES,
    TABLE_ACTORS,
    TABLE_INFLUENCES,
    TABLE_ACTIONS,
    TABLE_FRAME_CHUNKS,
    TABLE_MATCH_CHUNKS,
    TABLE_KEYFRAMES,
    TABLE_COUNT,
} TableId;

static const Field CHUNK_FIELDS[] = {FIELD(ChunkRow, first_frame), FIELD(ChunkRow, chunk), {0}};

static const struct {
    const char *name;
    const Field *fields;
    size_t row_bytes;
} TABLES[TABLE_COUNT] = {
    {"episode", EPISODE_FIELDS, sizeof(EpisodeRow)},
    {"frames", FRAME_FIELDS, FRAME_ROW_BYTES},
    {"events", EVENT_FIELDS, sizeof(EventRow) + STRING_OVERHEAD_BYTES},
    {"captures", CAPTURE_FIELDS, sizeof(CaptureRow)},
    {"actors", ACTOR_FIELDS, ACTOR_ROW_BYTES},
    {"influences", INFLUENCE_FIELDS, sizeof(InfluenceRow)},
    {"actions", ACTION_FIELDS, sizeof(ActionRow)},
    {"frame_chunks", CHUNK_FIELDS, sizeof(ChunkRow)},
    {"match_chunks", CHUNK_FIELDS, sizeof(ChunkRow)},
    {"keyframes", CHUNK_FIELDS, sizeof(ChunkRow)},
};

static RowSpan rows_of(const RecordTables *tables, TableId table)
{
    const RowSpan spans[TABLE_COUNT] = {
        {tables->episode, tables->episode != NULL, sizeof(EpisodeRow)},
        ROW_SPAN(tables->rows.frames),
        ROW_SPAN(tables->rows.events),
        ROW_SPAN(tables->rows.captures),
        ROW_SPAN(tables->rows.actors),
        ROW_SPAN(tables->rows.influences),
        ROW_SPAN(tables->rows.actions),
        ROW_SPAN(tables->index.frames),
        ROW_SPAN(tables->index.match),
        ROW_SPAN(tables->index.keyframes),
    };
    return spans[table];
}

void chunk_index_free(ChunkIndex *index)
{
    array_free(&index->frames);
    array_free(&index->match);
    array_free(&index->keyframes);
}

void record_tables_free(RecordTables *tables)
{
    array_free(&tables->scene);
    row_batch_free(&tables->rows);
    chunk_index_free(&tables->index);
}

// Counts a table's rows toward the record's `bytes`, and fails if that is then over the limit.
static bool admit_rows(TableId table, size_t count, size_t *bytes, Error *error)
{
    *bytes += count * TABLES[table].row_bytes;
    return *bytes <= RECORD_MAX_BYTES ||
           error_input(error, "its rows take more than %zu MiB", RECORD_MAX_BYTES >> 20);
}

// Encoding

static bool can_encode(const RecordTables *tables, Error *error)
{
    // No column is larger than its part of the rows, so this also bounds the encoded size.
    size_t bytes = INDEX_MAX_BYTES + tables->scene.count;
    array_for_each (event, &tables->rows.events)
        bytes += strlen(event->data);
    for (TableId table = 0; table < TABLE_COUNT; table++) {
        RowSpan rows = rows_of(tables, table);
        if (!admit_rows(table, rows.count, &bytes, error))
            return false;
        for (const Field *field = TABLES[table].fields; field->name; field++)
            if (!column_is_readable(rows, field))
                return error_input(error, "its %s is not %s", field->name,
                                   field->codec ? "valid" : "printable UTF-8");
    }
    return true;
}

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

bool record_encode(Bytes *out, const RecordTables *tables, Error *error)
{
    if (!can_encode(tables, error))
        return false;
    size_t used = 0;
    for (TableId table = 0; table < TABLE_COUNT; table++)
        used += rows_of(tables, table).count > 0;

    Bytes index = {0}, columns = {0};
    wire_put_array(&index, 2);
    wire_put_int(&index, (int64_t)tables->scene.count);
    wire_put_array(&index, used);
    for (TableId table = 0; table < TABLE_COUNT; table++)
        if (rows_of(tables, table).count > 0)
            put_table(&index, &columns, table, rows_of(tables, table));

    uint32_t index_size = (uint32_t)index.count;
    bytes_append(out, &index_size, sizeof index_size);
    bytes_append(out, index.items, index.count);
    bytes_append(out, tables->scene.items, tables->scene.count);
    bytes_append(out, columns.items, columns.count);
    array_free(&index);
    array_free(&columns);
    return true;
}

// Decoding

typedef struct Decoder {
    RecordTables *tables;
    MatchTables skipped;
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

#define ALLOCATE_ROWS(rows, number)                                                            \
    (array_reserve(&(rows), number), memset((rows).items, 0, (number) * sizeof *(rows).items), \
     (rows).count = (number))

static void allocate_rows(RecordTables *tables, TableId table, size_t count)
{
    RowBatch *rows = &tables->rows;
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
    else if (table == TABLE_FRAME_CHUNKS)
        ALLOCATE_ROWS(tables->index.frames, count);
    else if (table == TABLE_MATCH_CHUNKS)
        ALLOCATE_ROWS(tables->index.match, count);
    else if (table == TABLE_KEYFRAMES)
        ALLOCATE_ROWS(tables->index.keyframes, count);
}

static bool is_skipped(const Decoder *decoder, TableId table)
{
    return (table == TABLE_ACTORS && decoder->skipped & MATCH_ACTORS) ||
           (table == TABLE_ACTIONS && decoder->skipped & MATCH_ACTIONS) ||
           (table == TABLE_EPISODE && !decoder->tables->episode);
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
        if ((seen & bit) || (!is_skipped(decoder, table) &&
                             !column_read(column, rows_of(decoder->tables, table), field)))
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
    if (count > 0 && !is_skipped(decoder, table))
        allocate_rows(decoder->tables, table, count);
    return read_columns(decoder, cursor_array(&entry), table, error);
}

static bool read_contents(Decoder *decoder, const msgpack_object *index, Error *error)
{
    Cursor parts = cursor_over(index, &decoder->malformed);
    Span scene = take_bytes(decoder, next_size(&parts));
    bytes_append(&decoder->tables->scene, scene.data, scene.size);
    for (Cursor tables = cursor_array(&parts); tables.remaining > 0 && !decoder->malformed;)
        if (!read_table(decoder, cursor_array(&tables), error))
            return false;
    return (!decoder->malformed && decoder->rest.size == 0) ||
           error_input(error, "its index does not describe its bytes");
}

bool record_decode(Span bytes, MatchTables skipped, RecordTables *tables, Error *error)
{
    Decoder decoder = {.tables = tables, .skipped = skipped, .rest = bytes};
    uint32_t index_size = UINT32_MAX;
    if (bytes.size >= sizeof index_size)
        memcpy(&index_size, take_bytes(&decoder, sizeof index_size).data, sizeof index_size);
    Document index;
    if (index_size > INDEX_MAX_BYTES ||
        !document_parse(&index, take_bytes(&decoder, index_size), error))
        return error_input(error, "its index is malformed");
    bool ok = read_contents(&decoder, &index.data, error);
    document_free(&index);

    array_for_each (event, &tables->rows.events)
        if (!event->data)
            event->data = text_duplicate("");
    return ok;
}

// The order of a match's rows

static int order(int32_t a, int32_t b, int32_t then_a, int32_t then_b)
{
    return a != b ? (a > b) - (a < b) : (then_a > then_b) - (then_a < then_b);
}

#define DEFINE_ORDER(name, Row, first, second)                  \
    static int name(const void *left, const void *right)        \
    {                                                           \
        const Row *a = left, *b = right;                        \
        return order(a->first, b->first, a->second, b->second); \
    }

DEFINE_ORDER(actors_by_owner, ActorRow, change.id, world_frame)
DEFINE_ORDER(actors_by_frame, ActorRow, world_frame, change.id)
DEFINE_ORDER(actions_by_owner, ActionRow, pawn, world_frame)
DEFINE_ORDER(actions_by_frame, ActionRow, world_frame, pawn)

#define SORT(rows, compare) \
    ((rows).count ? qsort((rows).items, (rows).count, sizeof *(rows).items, compare) : (void)0)

void match_rows_sort_by_owner(RowBatch *rows)
{
    SORT(rows->actors, actors_by_owner);
    SORT(rows->actions, actions_by_owner);
}

void match_rows_sort_by_frame(RowBatch *rows)
{
    SORT(rows->actors, actors_by_frame);
    SORT(rows->actions, actions_by_frame);
}
