#include "common/archive/bundle.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "common/archive/episode_codec.h"
#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "common/store/layout.h"

#define MAGIC "SIMTRACE BUNDLE\n"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define BUNDLE_VERSION 2
#define START_SIZE (MAGIC_SIZE + sizeof(uint32_t))

// Most of the bytes are the noise in doubles, so that higher levels cost time and gain little.
#define COMPRESSION_LEVEL 3

#define ASSET_PREFIX "asset_"
#define CHUNK_PREFIX "piece_" // as released bundles have it
#define HASH_LENGTH 64
// Where an episode's record starts with the size of its index, this stands for a list of chunks.
#define CHUNKS_MARK UINT32_MAX

// A few bytes can unpack to many, so what one episode names is bounded as a whole. These leave room
// for all that a world may use, with its reloads.
#define CHUNKS_MAX_BYTES (2 * EPISODE_MAX_BYTES)
#define EPISODE_CHUNKS_MAX 32768
#define EPISODE_ASSETS_MAX 2048
#define EPISODE_ASSETS_MAX_BYTES (2 * WORLD_ASSETS_MAX_BYTES)

#define COPY_IT_AGAIN "Copy or export it again"

typedef struct Record {
    char id[ID_SIZE];
    size_t offset, size; // of its zstd frame
} Record;

typedef Array(Record) Records;

struct Bundle {
    char *path;
    int descriptor;
    size_t file_size;
    Records records;
    Records assets, chunks; // in order of id
    const Record **by_id;
};

// Writing

static void put_number(Bytes *out, size_t value)
{
    uint32_t number = (uint32_t)value;
    bytes_append(out, &number, sizeof number);
}

// A record's number is its size. The end has no id, and its number counts the episodes.
static void put_head(Bytes *out, const char *episode_id, size_t number)
{
    array_push(out, (uint8_t)strlen(episode_id));
    bytes_append_text(out, episode_id);
    put_number(out, number);
}

void bundle_put_start(Bytes *out)
{
    bytes_append_text(out, MAGIC);
    put_number(out, BUNDLE_VERSION);
}

static Bytes compress_record(Span plain)
{
    Bytes packed = {.capacity = ZSTD_compressBound(plain.size)};
    packed.items = memory_resize(NULL, packed.capacity, 1);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        abort(); // out of memory, as in memory.h
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    packed.count = ZSTD_compress2(context, packed.items, packed.capacity, plain.data, plain.size);
    assert(!ZSTD_isError(packed.count));
    ZSTD_freeCCtx(context);
    return packed;
}

static void put_record(Bytes *out, const char *id, Span plain)
{
    Bytes packed = compress_record(plain);
    put_head(out, id, packed.count);
    bytes_append(out, packed.items, packed.count);
    array_free(&packed);
}

void bundle_put_episode(Bytes *out, const Episode *episode)
{
    bundle_put_chunked_episode(out, episode, &(BundleChunks){0});
}

void bundle_put_chunked_episode(Bytes *out, const Episode *episode, const BundleChunks *chunks)
{
    Episode own = *episode;
    Bytes plain = {0};
    if (chunks->count > 0) {
        own.rows.actors.count = own.rows.actions.count = 0;
        put_number(&plain, CHUNKS_MARK);
        put_number(&plain, chunks->count);
        array_for_each (chunk, chunks)
            bytes_append(&plain, chunk->hash.text, HASH_LENGTH);
    }
    episode_encode(&plain, &own);
    put_record(out, episode->row.episode_id, bytes_span(&plain));
    array_free(&plain);
}

void bundle_put_chunks(Bytes *out, const BundleChunks *chunks, json_t *written)
{
    array_for_each (chunk, chunks) {
        char id[ID_SIZE];
        TEXT_FORMAT(id, CHUNK_PREFIX "%s", chunk->hash.text);
        if (!json_object_get(written, id))
            put_record(out, id, bytes_span(&chunk->bytes));
        json_object_set_new(written, id, json_null());
    }
}

void bundle_put_assets(Bytes *out, const Episode *episode, AssetSet *written)
{
    array_for_each (asset, &episode->assets) {
        char id[ID_SIZE];
        TEXT_FORMAT(id, ASSET_PREFIX "%s", (*asset)->id);
        if (asset_set_add(written, *asset))
            put_record(out, id, bytes_span(&(*asset)->bytes));
    }
}

void bundle_put_end(Bytes *out, size_t episode_count)
{
    put_head(out, "", episode_count);
}

void bundle_put_alone(Bytes *out, const Episode *episode)
{
    AssetSet written = {0};
    bundle_put_start(out);
    bundle_put_assets(out, episode, &written);
    bundle_put_episode(out, episode);
    bundle_put_end(out, 1);
    asset_set_free(&written);
}

bool bundle_can_hold(const Episode *episode, Error *error)
{
    if (!layout_is_episode_id(episode->row.episode_id))
        return error_input(error, "an id must be 'episode_' and then letters, digits, '_' and '-'");
    return episode_can_encode(episode, error);
}

// Reading the list

static bool starts_with_magic(int descriptor)
{
    char start[MAGIC_SIZE];
    return pread(descriptor, start, MAGIC_SIZE, 0) == MAGIC_SIZE &&
           memcmp(start, MAGIC, MAGIC_SIZE) == 0;
}

bool bundle_is_at(const char *path)
{
    size_t size;
    int descriptor = file_open_regular(path, &size);
    if (descriptor < 0)
        return false;
    bool is_bundle = starts_with_magic(descriptor);
    close(descriptor);
    return is_bundle;
}

static bool cut_short(const Bundle *bundle, Error *error)
{
    return error_input(error, "%s is cut short at byte %zu, or damaged before it. " COPY_IT_AGAIN,
                       bundle->path, bundle->file_size);
}

static bool damaged_at(const Bundle *bundle, size_t offset, const char *cause, Error *error)
{
    return error_input(error, "%s is damaged at byte %zu: %s. " COPY_IT_AGAIN, bundle->path, offset,
                       cause);
}

static bool read_at(const Bundle *bundle, size_t offset, void *buffer, size_t size, Error *error)
{
    ssize_t got = pread(bundle->descriptor, buffer, size, (off_t)offset);
    if (got < 0)
        return error_input(error, "cannot read %s: %s", bundle->path, strerror(errno));
    return (size_t)got == size || cut_short(bundle, error);
}

static bool read_start(const Bundle *bundle, Error *error)
{
    if (!starts_with_magic(bundle->descriptor))
        return error_input(error, "%s is not a bundle. Make one with: simtrace export bundle",
                           bundle->path);
    uint32_t version;
    if (!read_at(bundle, MAGIC_SIZE, &version, sizeof version, error))
        return false;
    if (version > BUNDLE_VERSION)
        return error_input(error,
                           "%s is a bundle of version %u, and this program reads up to %d. Use a "
                           "newer simtrace",
                           bundle->path, version, BUNDLE_VERSION);
    return version > 0 || damaged_at(bundle, MAGIC_SIZE, "there is no version 0", error);
}

static bool is_asset(const Record *record)
{
    return strncmp(record->id, ASSET_PREFIX, strlen(ASSET_PREFIX)) == 0;
}

static bool is_chunk(const Record *record)
{
    return strncmp(record->id, CHUNK_PREFIX, strlen(CHUNK_PREFIX)) == 0;
}

// Reads what put_head wrote. The number becomes the record's size.
static bool read_head(const Bundle *bundle, size_t offset, Record *record, Error *error)
{
    uint8_t id_length, rest[ID_SIZE + sizeof(uint32_t)];
    uint32_t number;
    if (!read_at(bundle, offset, &id_length, 1, error))
        return false;
    if (id_length >= ID_SIZE)
        return damaged_at(bundle, offset, "an episode's id is too long", error);
    if (!read_at(bundle, offset + 1, rest, id_length + sizeof number, error))
        return false;
    memcpy(&number, rest + id_length, sizeof number);
    *record = (Record){.offset = offset + 1 + id_length + sizeof number, .size = number};
    memcpy(record->id, rest, id_length);
    return id_length == 0 ||
           (strlen(record->id) == id_length &&
            (layout_is_episode_id(record->id) || is_asset(record) || is_chunk(record))) ||
           damaged_at(bundle, offset, "that is no episode's id", error);
}

static bool read_records(Bundle *bundle, Error *error)
{
    Record record;
    size_t offset = START_SIZE;
    for (;; offset = record.offset + record.size) {
        if (!read_head(bundle, offset, &record, error))
            return false;
        if (record.id[0] == '\0')
            break;
        if (record.size > ZSTD_compressBound(EPISODE_MAX_BYTES))
            return damaged_at(bundle, offset, "an episode is larger than any can be", error);
        array_push(is_asset(&record)   ? &bundle->assets
                   : is_chunk(&record) ? &bundle->chunks
                                       : &bundle->records,
                   record);
    }
    if (record.size != bundle->records.count)
        return damaged_at(bundle, offset, "its end counts another number of episodes", error);
    return record.offset == bundle->file_size ||
           damaged_at(bundle, record.offset, "more bytes follow its end", error);
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(const Record *const *)a)->id, (*(const Record *const *)b)->id);
}

static int compare_records(const void *a, const void *b)
{
    return strcmp(((const Record *)a)->id, ((const Record *)b)->id);
}

static void sort_records(Records *records)
{
    if (records->count > 0)
        qsort(records->items, records->count, sizeof(Record), compare_records);
}

static const Record *find_record(const Records *records, const char *prefix, const char *hash)
{
    Record wanted;
    TEXT_FORMAT(wanted.id, "%s%.*s", prefix, HASH_LENGTH, hash);
    return records->count > 0
               ? bsearch(&wanted, records->items, records->count, sizeof wanted, compare_records)
               : NULL;
}

static bool sort_by_id(Bundle *bundle, Error *error)
{
    sort_records(&bundle->assets);
    sort_records(&bundle->chunks);
    size_t count = bundle->records.count;
    const Record **by_id = bundle->by_id = memory_new(count + 1, sizeof(const Record *));
    for (size_t i = 0; i < count; i++)
        by_id[i] = &bundle->records.items[i];
    qsort(by_id, count, sizeof(const Record *), compare_ids);
    for (size_t i = 1; i < count; i++)
        if (compare_ids(&by_id[i - 1], &by_id[i]) == 0)
            return damaged_at(bundle, MAX(by_id[i - 1]->offset, by_id[i]->offset),
                              "an episode's id comes a second time", error);
    return true;
}

Bundle *bundle_open(const char *path, Error *error)
{
    Bundle *bundle = memory_new(1, sizeof *bundle);
    bundle->path = text_duplicate(path);
    bundle->descriptor = file_open_regular(path, &bundle->file_size);
    if (bundle->descriptor < 0)
        error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    else if (read_start(bundle, error) && read_records(bundle, error) && sort_by_id(bundle, error))
        return bundle;
    bundle_close(bundle);
    return NULL;
}

void bundle_close(Bundle *bundle)
{
    if (!bundle)
        return;
    if (bundle->descriptor >= 0)
        close(bundle->descriptor);
    array_free(&bundle->records);
    array_free(&bundle->assets);
    array_free(&bundle->chunks);
    free(bundle->by_id);
    free(bundle->path);
    free(bundle);
}

size_t bundle_count(const Bundle *bundle)
{
    return bundle->records.count;
}

const char *bundle_episode_id(const Bundle *bundle, size_t index)
{
    return bundle->records.items[index].id;
}

size_t bundle_find(const Bundle *bundle, const char *episode_id)
{
    Record wanted;
    const Record *key = &wanted, **found = NULL;
    if (TEXT_COPY(wanted.id, episode_id))
        found =
            bsearch(&key, bundle->by_id, bundle_count(bundle), sizeof(const Record *), compare_ids);
    return found ? (size_t)(*found - bundle->records.items) : bundle_count(bundle);
}

// Reading an episode

static bool decompress_record(Span packed, Bytes *plain, Error *error)
{
    // The values that mean "unknown" and "malformed" are over the limit too.
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
    if (size > EPISODE_MAX_BYTES)
        return error_input(error, "it does not start with a size of at most %zu MiB",
                           EPISODE_MAX_BYTES >> 20);
    plain->items = memory_resize(NULL, size + 1, 1);
    size_t result = ZSTD_decompress(plain->items, size, packed.data, packed.size);
    if (ZSTD_isError(result))
        return error_input(error, "it does not decompress (%s)", ZSTD_getErrorName(result));
    plain->count = result;
    return true;
}

static bool read_record(const Bundle *bundle, const Record *record, Bytes *plain, Error *error)
{
    uint8_t *packed = memory_resize(NULL, record->size + 1, 1);
    bool ok = read_at(bundle, record->offset, packed, record->size, error) &&
              decompress_record((Span){packed, record->size}, plain, error);
    free(packed);
    return ok;
}

// ERROR_FAILED is episode_decode's for a table or a column that it does not know.
static bool add_record_location(const Bundle *bundle, const Record *record, Error *error)
{
    if (error->kind == ERROR_FAILED)
        return error_input(error, "%s is from a newer SimTrace: %s. Use a newer simtrace",
                           bundle->path, error->message);
    return error_input(error, "the record at byte %zu of %s is damaged: %s. " COPY_IT_AGAIN,
                       record->offset, bundle->path, error->message);
}

static bool read_asset(const Bundle *bundle, const Record *record, AssetSet *assets, Error *error)
{
    const char *id = record->id + strlen(ASSET_PREFIX);
    Bytes plain = {0};
    Asset *asset = asset_cache_find(id);
    if (!asset && read_record(bundle, record, &plain, error))
        asset = asset_create(bytes_span(&plain), error);
    array_free(&plain);
    bool ok = asset && (text_equal(asset->id, id) || error_input(error, "it has another hash"));
    if (ok)
        asset_set_add(assets, asset);
    asset_release(asset);
    if (!ok)
        error->kind = ERROR_INPUT;
    return ok || add_record_location(bundle, record, error);
}

// One that is absent is left for whoever needs it to notice.
static bool read_assets(const Bundle *bundle, Episode *episode, Error *error)
{
    AssetSet *assets = &episode->assets;
    array_for_each (influence, &episode->rows.influences) {
        const Record *record = find_record(&bundle->assets, ASSET_PREFIX, influence->asset_id);
        if (!record || asset_set_find(assets, influence->asset_id))
            continue;
        if (!read_asset(bundle, record, assets, error))
            return false;
        if (assets->count > EPISODE_ASSETS_MAX ||
            asset_set_bytes(assets) > EPISODE_ASSETS_MAX_BYTES)
            return error_input(error, "%s has an episode with more than %d assets, or %lld MiB",
                               bundle->path, EPISODE_ASSETS_MAX, EPISODE_ASSETS_MAX_BYTES >> 20);
    }
    return true;
}

// Takes the list of chunks, if there is one, off the front of an episode's bytes.
static Span take_chunk_hashes(Span *bytes)
{
    uint32_t head[2] = {0}; // the mark and the count
    if (bytes->size >= sizeof head)
        memcpy(head, bytes->data, sizeof head);
    size_t size = sizeof head + (size_t)head[1] * HASH_LENGTH;
    if (head[0] != CHUNKS_MARK || size > bytes->size)
        return (Span){0};
    Span hashes = {bytes->data + sizeof head, size - sizeof head};
    *bytes = (Span){bytes->data + size, bytes->size - size};
    return hashes;
}

static bool read_chunk(const Bundle *bundle, const uint8_t *hash, Episode *episode,
                       size_t *unpacked_bytes, Error *error)
{
    const Record *record = find_record(&bundle->chunks, CHUNK_PREFIX, (const char *)hash);
    if (!record)
        return error_input(error, "a chunk of its match is missing");
    Bytes plain = {0};
    bool ok = read_record(bundle, record, &plain, error) &&
              bundle_chunk_append_rows(episode, bytes_span(&plain), error);
    *unpacked_bytes += MAX(plain.count, record->size);
    array_free(&plain);
    if (!ok)
        error_set(error, error->kind, "in the chunk of its match at byte %zu, %s", record->offset,
                  error->message);
    return ok;
}

static bool decode_with_chunks(const Bundle *bundle, Span bytes, Episode *episode, Error *error)
{
    Span hashes = take_chunk_hashes(&bytes);
    bool ok = episode_decode(bytes, episode, error);
    size_t unpacked_bytes = 0;
    for (size_t i = 0; ok && i < hashes.size / HASH_LENGTH; i++) {
        ok = read_chunk(bundle, hashes.data + i * HASH_LENGTH, episode, &unpacked_bytes, error);
        if (i == EPISODE_CHUNKS_MAX || unpacked_bytes > CHUNKS_MAX_BYTES)
            return error_input(error, "it names more than %d chunks, or %zu MiB of them",
                               EPISODE_CHUNKS_MAX, CHUNKS_MAX_BYTES >> 20);
    }
    return ok;
}

bool bundle_read(const Bundle *bundle, size_t index, Episode *episode, Error *error)
{
    *episode = (Episode){0};
    const Record *record = &bundle->records.items[index];
    Bytes plain = {0};
    bool ok = read_record(bundle, record, &plain, error) &&
              decode_with_chunks(bundle, bytes_span(&plain), episode, error) &&
              (text_equal(episode->row.episode_id, record->id) ||
               error_input(error, "it holds the episode '%s'", episode->row.episode_id));
    array_free(&plain);
    return ok ? read_assets(bundle, episode, error) : add_record_location(bundle, record, error);
}
