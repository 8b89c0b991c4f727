#include "common/archive/bundle_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "common/archive/bundle_file.h"
#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "common/store/episode_rows.h"
#include "common/store/layout.h"

// Most of the bytes are the noise in doubles, so that higher levels cost time and gain little.
#define COMPRESSION_LEVEL 3

#define DRAFT_MAX_BYTES ((size_t)4 * 1024 * 1024)
#define UNWRITTEN_MAX_BYTES ((size_t)256 * 1024)

// Records

static void put_number(Bytes *out, size_t value)
{
    uint32_t number = (uint32_t)value;
    bytes_append(out, &number, sizeof number);
}

// A record's number is its size. The end has no id, and its number counts the episodes.
static void put_head(Bytes *out, const char *id, size_t number)
{
    array_push(out, (uint8_t)strlen(id));
    bytes_append_text(out, id);
    put_number(out, number);
}

static void put_record(Bytes *out, const char *id, Span plain)
{
    size_t room = ZSTD_compressBound(plain.size);
    void *packed = memory_resize(NULL, room, 1);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        memory_exhausted();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, packed, room, plain.data, plain.size);
    // It has enough room, so nothing else can fail.
    if (ZSTD_isError(size))
        memory_exhausted();
    ZSTD_freeCCtx(context);
    put_head(out, id, size);
    bytes_append(out, packed, size);
    free(packed);
}

static bool flush(BundleWriter *writer, size_t unless_below, Error *error)
{
    if (!writer->write_errno && writer->unwritten.count >= unless_below) {
        if (!file_write_all(writer->descriptor, bytes_span(&writer->unwritten)))
            writer->write_errno = errno;
        writer->bytes += (int64_t)writer->unwritten.count;
        writer->unwritten.count = 0;
    }
    return !writer->write_errno ||
           error_failed(error, "cannot write the bundle: %s", strerror(writer->write_errno));
}

// Chunks

// Where chunks go: into a draft, or into the file.
typedef struct ChunkSink {
    Bytes *records;
    int32_t *count;
    BundleWriter *writer; // NULL for a draft
    json_t *shared;       // if set, a chunk that is in it already is not put again
} ChunkSink;

static bool is_full(const ChunkSink *sink)
{
    return !sink->writer && sink->records->count >= DRAFT_MAX_BYTES;
}

static bool put_chunk(const ChunkSink *sink, const RowBatch *rows, int32_t first_frame,
                      ChunkRows *index, Error *error)
{
    Bytes plain = {0};
    if (!record_encode(&plain, &(RecordTables){.rows = *rows}, error))
        return false;
    Bytes *out = sink->records;
    size_t start = out->count;
    put_record(out, BUNDLE_CHUNK_ID, bytes_span(&plain));
    Sha256Text hash =
        sink->shared ? sha256_of((Span){out->items + start, out->count - start}) : (Sha256Text){0};
    const json_t *known = json_object_get(sink->shared, hash.text);
    ChunkRow row = {first_frame, known ? (int32_t)json_integer_value(known) : (*sink->count)++};
    if (known)
        out->count = start;
    else if (sink->shared)
        json_object_set_new(sink->shared, hash.text, json_integer(row.chunk));
    array_push(index, row);
    array_free(&plain);
    BundleWriter *writer = sink->writer;
    return !writer || (flush(writer, UNWRITTEN_MAX_BYTES, error) &&
                       (!writer->keep_going || writer->keep_going(error)));
}

// Goes on after the chunks that the index has.
static bool put_frames(const ChunkSink *sink, const Episode *episode, ChunkRows *index,
                       Error *error)
{
    RowBatch rows = {0};
    bool ok = true;
    for (int32_t i = (int32_t)index->count;
         ok && i < episode_chunk_count(episode) && !is_full(sink); i++)
        ok = episode_read_chunk(episode, i, &rows, error) &&
             put_chunk(sink, &rows, i * EPISODE_CHUNK_FRAMES, index, error);
    row_batch_free(&rows);
    return ok;
}

// A match

// Its full chunks so far, and the state after them.
typedef struct WrittenMatch {
    MatchChunker chunker;
    ChunkIndex index;
    Array(int32_t) ends; // of those chunks
} WrittenMatch;

static void written_match_free(WrittenMatch *match)
{
    match_chunker_free(&match->chunker);
    chunk_index_free(&match->index);
    array_free(&match->ends);
}

static bool put_match_chunk(const ChunkSink *sink, RowBatch *rows, ChunkRows *index, Error *error)
{
    if (row_batch_count(rows) == 0)
        return true;
    int32_t first = MIN(rows->actors.count ? rows->actors.items[0].world_frame : INT32_MAX,
                        rows->actions.count ? rows->actions.items[0].world_frame : INT32_MAX);
    match_rows_sort_by_owner(rows);
    return put_chunk(sink, rows, first, index, error);
}

// Adds full chunks to the match, and the last one to `tail`. Stops early if the sink is full.
static bool extend_match(const ChunkSink *sink, const Episode *episode, WrittenMatch *match,
                         ChunkRows *tail, Error *error)
{
    const MatchChunker *chunker = &match->chunker;
    MatchChunk chunk = {0};
    bool ok;
    do {
        ok = match_chunker_next(&match->chunker, episode, &chunk, error) &&
             put_match_chunk(sink, &chunk.rows, chunk.is_full ? &match->index.match : tail, error);
        if (ok && chunk.is_full)
            array_push(&match->ends, chunker->next_frame);
        if (ok && chunk.has_keyframe)
            ok = put_chunk(sink, &(RowBatch){.actors = chunker->keyframe.actors},
                           chunker->keyframe.world_frame, &match->index.keyframes, error);
    } while (ok && chunk.is_full && !is_full(sink));
    match_chunk_free(&chunk);
    return ok;
}

// Takes what it can of the match's chunks, and reads and puts the episode's other rows.
static bool put_match(const ChunkSink *sink, const Episode *episode, WrittenMatch *match,
                      ChunkIndex *index, Error *error)
{
    int32_t end = episode_match_range(episode).end;
    ChunkRows tail = {0};
    bool ok;
    if (end >= match->chunker.next_frame) {
        ok = extend_match(sink, episode, match, &tail, error);
    } else {
        WrittenMatch rest = {{.next_frame = INT32_MIN}};
        array_for_each (chunk_end, &match->ends)
            if (*chunk_end <= end)
                rest.chunker.next_frame = *chunk_end;
        ok = extend_match(sink, episode, &rest, &tail, error);
        written_match_free(&rest);
    }
    for (size_t i = 0; i < match->ends.count && match->ends.items[i] <= end; i++)
        array_push(&index->match, match->index.match.items[i]);
    array_for_each (row, &tail)
        array_push(&index->match, *row);
    array_for_each (row, &match->index.keyframes)
        if (row->first_frame < end)
            array_push(&index->keyframes, *row);
    array_free(&tail);
    return ok;
}

static bool put_whole_match(const ChunkSink *sink, const Episode *episode, ChunkIndex *index,
                            Error *error)
{
    WrittenMatch match = {match_chunker_start(episode)};
    bool ok = put_match(sink, episode, &match, index, error);
    written_match_free(&match);
    return ok;
}

static bool put_shared_match(ChunkSink sink, const Episode *episode, ChunkIndex *index,
                             Error *error)
{
    BundleWriter *writer = sink.writer;
    const char *match_id = episode->row.match_id;
    sink.shared = writer->shared_chunks;
    if (!writer->trusts_match_ids)
        return put_whole_match(&sink, episode, index, error);
    if (!json_object_get(writer->match_numbers, match_id)) {
        json_object_set_new_nocheck(writer->match_numbers, match_id,
                                    json_integer((json_int_t)writer->matches.count));
        array_push(&writer->matches, (WrittenMatch){match_chunker_start(episode)});
    }
    WrittenMatch *match =
        &writer->matches
             .items[json_integer_value(json_object_get(writer->match_numbers, match_id))];
    if (put_match(&sink, episode, match, index, error))
        return true;
    written_match_free(match);
    json_object_del(writer->match_numbers, match_id);
    return false;
}

// An episode

static bool encode_header(Bytes *plain, const Episode *episode, ChunkIndex index, Error *error)
{
    EpisodeRow row = episode->row;
    row.episode_key = 0;
    RecordTables header = {&row, episode->scene, {.influences = episode->influences}, index};
    return layout_is_episode_id(row.episode_id)
               ? record_encode(plain, &header, error)
               : error_input(error,
                             "an id must be 'episode_' and then letters, digits, '_' and '-'");
}

bool bundle_can_hold(const Episode *episode, Error *error)
{
    Bytes header = {0};
    bool ok = encode_header(&header, episode, (ChunkIndex){0}, error);
    array_free(&header);
    return ok;
}

bool bundle_draft_make(BundleDraft *draft, const Episode *episode, Error *error)
{
    bundle_draft_free(draft);
    ChunkSink sink = {&draft->records, &draft->chunks};
    if (!bundle_can_hold(episode, error) ||
        !put_frames(&sink, episode, &draft->index.frames, error))
        return false;
    if (is_full(&sink) || episode_is_shared(episode))
        return true;
    BundleDraft without_match = *draft;
    if (!put_whole_match(&sink, episode, &draft->index, error))
        return false;
    draft->has_match = !is_full(&sink);
    if (!draft->has_match) {
        draft->records.count = without_match.records.count;
        draft->chunks = without_match.chunks;
        draft->index.match.count = draft->index.keyframes.count = 0;
    }
    return true;
}

void bundle_draft_free(BundleDraft *draft)
{
    array_free(&draft->records);
    chunk_index_free(&draft->index);
    *draft = (BundleDraft){0};
}

static void renumber(ChunkRows *to, const ChunkRows *from, int32_t first_chunk)
{
    array_for_each (row, from)
        array_push(to, (ChunkRow){row->first_frame, first_chunk + row->chunk});
}

static bool put_rows(BundleWriter *writer, const Episode *episode, const BundleDraft *draft,
                     ChunkIndex *index, Error *error)
{
    renumber(&index->frames, &draft->index.frames, writer->chunks);
    renumber(&index->match, &draft->index.match, writer->chunks);
    renumber(&index->keyframes, &draft->index.keyframes, writer->chunks);
    bytes_append(&writer->unwritten, draft->records.items, draft->records.count);
    writer->chunks += draft->chunks;

    ChunkSink sink = {&writer->unwritten, &writer->chunks, writer};
    return put_frames(&sink, episode, &index->frames, error) &&
           (draft->has_match ||
            (episode_is_shared(episode) ? put_shared_match(sink, episode, index, error)
                                        : put_whole_match(&sink, episode, index, error)));
}

static bool put_assets(BundleWriter *writer, const AssetSet *assets, Error *error)
{
    array_for_each (asset, assets) {
        char id[ID_SIZE];
        TEXT_FORMAT(id, BUNDLE_ASSET_PREFIX "%s", (*asset)->id);
        if (asset_set_add(&writer->assets, *asset))
            put_record(&writer->unwritten, id, bytes_span(&(*asset)->bytes));
        if (!flush(writer, UNWRITTEN_MAX_BYTES, error))
            return false;
    }
    return true;
}

bool bundle_writer_add(BundleWriter *writer, const Episode *episode, const BundleDraft *draft,
                       Error *error)
{
    ChunkIndex index = {0};
    Bytes header = {0};
    bool ok = put_rows(writer, episode, draft, &index, error) &&
              encode_header(&header, episode, index, error) &&
              put_assets(writer, &episode->assets, error);
    if (ok) {
        put_record(&writer->unwritten, episode->row.episode_id, bytes_span(&header));
        writer->episodes++;
    }
    array_free(&header);
    chunk_index_free(&index);
    return ok && flush(writer, UNWRITTEN_MAX_BYTES, error);
}

// The file

BundleWriter bundle_writer_start(int descriptor)
{
    BundleWriter writer = {descriptor, .shared_chunks = json_object(),
                           .match_numbers = json_object()};
    bytes_append_text(&writer.unwritten, BUNDLE_MAGIC);
    put_number(&writer.unwritten, BUNDLE_VERSION);
    return writer;
}

bool bundle_writer_finish(BundleWriter *writer, Error *error)
{
    put_head(&writer->unwritten, "", writer->episodes);
    return flush(writer, 0, error);
}

void bundle_writer_free(BundleWriter *writer)
{
    array_free(&writer->unwritten);
    asset_set_free(&writer->assets);
    json_decref(writer->shared_chunks);
    json_decref(writer->match_numbers);
    array_for_each (match, &writer->matches)
        written_match_free(match);
    array_free(&writer->matches);
}

bool bundle_write_alone(const char *path, const Episode *episode, int64_t *bytes, Error *error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_failed(error, "cannot write %s: %s", path, strerror(errno));
    BundleWriter writer = bundle_writer_start(descriptor);
    bool ok = bundle_writer_add(&writer, episode, &(BundleDraft){0}, error) &&
              bundle_writer_finish(&writer, error);
    int cause = close(descriptor) == 0 ? writer.write_errno : errno;
    if (cause)
        ok = error_failed(error, "cannot write %s: %s", path, strerror(cause));
    if (!ok)
        unlink(path);
    if (bytes)
        *bytes = writer.bytes;
    bundle_writer_free(&writer);
    return ok;
}
