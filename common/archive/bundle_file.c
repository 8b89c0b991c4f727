#include "common/archive/bundle_file.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "common/base/text.h"
#include "common/store/layout.h"

#define MAGIC_SIZE (sizeof BUNDLE_MAGIC - 1)
#define START_SIZE (MAGIC_SIZE + sizeof(uint32_t))
#define HASH_LENGTH 64

#define COPY_IT_AGAIN "Copy or export it again"

// Reading the list

static bool starts_with_magic(int descriptor)
{
    char start[MAGIC_SIZE];
    return pread(descriptor, start, MAGIC_SIZE, 0) == MAGIC_SIZE &&
           memcmp(start, BUNDLE_MAGIC, MAGIC_SIZE) == 0;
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

static bool read_file(const Bundle *bundle, int descriptor, size_t offset, void *buffer,
                      size_t size, Error *error)
{
    ssize_t got = pread(descriptor, buffer, size, (off_t)offset);
    if (got < 0)
        return error_input(error, "cannot read %s: %s", bundle->path, strerror(errno));
    return (size_t)got == size || cut_short(bundle, error);
}

static struct timespec modified_at(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_mtim : (struct timespec){0};
}

static bool read_at(const Bundle *bundle, size_t offset, void *buffer, size_t size, Error *error)
{
    if (bundle->descriptor >= 0)
        return read_file(bundle, bundle->descriptor, offset, buffer, size, error);
    size_t file_size;
    int descriptor = file_open_regular(bundle->path, &file_size);
    if (descriptor < 0)
        return error_input(error, "cannot read %s: %s", bundle->path, strerror(errno));
    struct timespec now = modified_at(descriptor), then = bundle->modified_at;
    bool ok =
        file_size == bundle->file_size && now.tv_sec == then.tv_sec && now.tv_nsec == then.tv_nsec
            ? read_file(bundle, descriptor, offset, buffer, size, error)
            : error_input(error, "the file has changed since it was opened");
    close(descriptor);
    return ok;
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

static bool has_prefix(const BundleRecord *record, const char *prefix)
{
    return strncmp(record->id, prefix, strlen(prefix)) == 0;
}

// The number in the head becomes the record's size.
static bool read_head(const Bundle *bundle, size_t offset, BundleRecord *record, Error *error)
{
    uint8_t head[ID_SIZE + sizeof(uint32_t)] = {0};
    size_t size = offset < bundle->file_size ? MIN(sizeof head, bundle->file_size - offset) : 1;
    if (!read_at(bundle, offset, head, size, error))
        return false;
    size_t id_length = head[0];
    uint32_t number;
    if (id_length >= ID_SIZE)
        return damaged_at(bundle, offset, "an episode's id is too long", error);
    if (1 + id_length + sizeof number > size)
        return cut_short(bundle, error);
    memcpy(&number, head + 1 + id_length, sizeof number);
    *record = (BundleRecord){.place = {offset + 1 + id_length + sizeof number, number}};
    memcpy(record->id, head + 1, id_length);
    return strlen(record->id) == id_length ||
           damaged_at(bundle, offset, "that is no episode's id", error);
}

static bool add_record(Bundle *bundle, const BundleRecord *record)
{
    if (text_equal(record->id, BUNDLE_CHUNK_ID))
        array_push(&bundle->chunks, record->place);
    else if (has_prefix(record, BUNDLE_ASSET_PREFIX))
        array_push(&bundle->assets, *record);
    else if (has_prefix(record, BUNDLE_PIECE_PREFIX))
        array_push(&bundle->pieces, *record);
    else if (layout_is_episode_id(record->id))
        array_push(&bundle->records, *record);
    else
        return false;
    return true;
}

static bool read_records(Bundle *bundle, Error *error)
{
    BundleRecord record;
    size_t offset = START_SIZE;
    for (;; offset = record.place.offset + record.place.size) {
        if (!read_head(bundle, offset, &record, error))
            return false;
        if (record.id[0] == '\0')
            break;
        if (record.place.size > ZSTD_compressBound(RECORD_MAX_BYTES))
            return damaged_at(bundle, offset, "a record is larger than any can be", error);
        if (!add_record(bundle, &record))
            return damaged_at(bundle, offset, "that is no episode's id", error);
    }
    if (record.place.size != bundle->records.count)
        return damaged_at(bundle, offset, "its end counts another number of episodes", error);
    return record.place.offset == bundle->file_size ||
           damaged_at(bundle, record.place.offset, "more bytes follow its end", error);
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(const BundleRecord *const *)a)->id, (*(const BundleRecord *const *)b)->id);
}

static int compare_records(const void *a, const void *b)
{
    return strcmp(((const BundleRecord *)a)->id, ((const BundleRecord *)b)->id);
}

static void sort_records(BundleRecords *records)
{
    if (records->count > 0)
        qsort(records->items, records->count, sizeof(BundleRecord), compare_records);
}

const BundleRecord *bundle_find_record(const BundleRecords *records, const char *prefix,
                                       const char *hash)
{
    BundleRecord wanted;
    TEXT_FORMAT(wanted.id, "%s%.*s", prefix, HASH_LENGTH, hash);
    return records->count > 0
               ? bsearch(&wanted, records->items, records->count, sizeof wanted, compare_records)
               : NULL;
}

static bool sort_by_id(Bundle *bundle, Error *error)
{
    sort_records(&bundle->assets);
    sort_records(&bundle->pieces);
    size_t count = bundle->records.count;
    const BundleRecord **by_id = bundle->by_id =
        memory_new(count + 1, sizeof(const BundleRecord *));
    for (size_t i = 0; i < count; i++)
        by_id[i] = &bundle->records.items[i];
    qsort(by_id, count, sizeof(const BundleRecord *), compare_ids);
    for (size_t i = 1; i < count; i++)
        if (compare_ids(&by_id[i - 1], &by_id[i]) == 0)
            return damaged_at(bundle, MAX(by_id[i - 1]->place.offset, by_id[i]->place.offset),
                              "an episode's id comes a second time", error);
    return true;
}

Bundle *bundle_open(const char *path, Error *error)
{
    Bundle *bundle = memory_new(1, sizeof *bundle);
    bundle->references = 1;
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
    if (!bundle || atomic_fetch_sub(&bundle->references, 1) > 1)
        return;
    if (bundle->descriptor >= 0)
        close(bundle->descriptor);
    array_free(&bundle->records);
    array_free(&bundle->assets);
    array_free(&bundle->pieces);
    array_free(&bundle->chunks);
    free(bundle->by_id);
    free(bundle->path);
    free(bundle);
}

void bundle_close_file(Bundle *bundle)
{
    bundle->modified_at = modified_at(bundle->descriptor);
    close(bundle->descriptor);
    bundle->descriptor = -1;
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
    BundleRecord wanted;
    const BundleRecord *key = &wanted, **found = NULL;
    if (TEXT_COPY(wanted.id, episode_id))
        found = bsearch(&key, bundle->by_id, bundle_count(bundle), sizeof(const BundleRecord *),
                        compare_ids);
    return found ? (size_t)(*found - bundle->records.items) : bundle_count(bundle);
}

// Reading a record

static bool decompress_record(Span packed, Bytes *plain, Error *error)
{
    // The values that mean "unknown" and "malformed" are over the limit too.
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
    if (size > RECORD_MAX_BYTES)
        return error_input(error, "it does not start with a size of at most %zu MiB",
                           RECORD_MAX_BYTES >> 20);
    plain->items = memory_resize(NULL, size + 1, 1);
    size_t result = ZSTD_decompress(plain->items, size, packed.data, packed.size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        memory_note_shortage();
    if (ZSTD_isError(result))
        return error_input(error, "it does not decompress (%s)", ZSTD_getErrorName(result));
    plain->count = result;
    return true;
}

bool bundle_unpack(const Bundle *bundle, RecordPlace place, Bytes *plain, Error *error)
{
    uint8_t *packed = memory_resize(NULL, place.size + 1, 1);
    bool ok = read_at(bundle, place.offset, packed, place.size, error) &&
              decompress_record((Span){packed, place.size}, plain, error);
    free(packed);
    return ok;
}

bool bundle_record_failed(const Bundle *bundle, RecordPlace place, Error *error)
{
    if (error->kind == ERROR_FAILED)
        return error_input(error, "%s is from a newer SimTrace: %s. Use a newer simtrace",
                           bundle->path, error->message);
    return error_input(error, "the record at byte %zu of %s is damaged: %s. " COPY_IT_AGAIN,
                       place.offset, bundle->path, error->message);
}
