#include "common/archive/bundle.h"

#include "common/archive/bundle_rows.h"
#include "common/asset/asset_cache.h"
#include "common/base/text.h"

// A few bytes can unpack to many, so what one episode names is bounded as a whole. These leave room
// for all that a world may use, with its reloads.
#define EPISODE_ASSETS_MAX 2048
#define EPISODE_ASSETS_MAX_BYTES (2 * WORLD_ASSETS_MAX_BYTES)

// Version 1 holds an episode in one record, and a shared match in pieces, within these limits.
#define UNCHUNKED_FRAMES_MAX 432000
#define PIECES_MAX 32768
#define PIECES_MAX_BYTES (2 * RECORD_MAX_BYTES)
// Where an episode's record starts with the size of its index, this stands for a list of pieces.
#define PIECES_MARK UINT32_MAX
#define HASH_LENGTH 64

// Assets

static bool read_asset(const Bundle *bundle, const BundleRecord *record, AssetSet *assets,
                       Error *error)
{
    const char *id = record->id + strlen(BUNDLE_ASSET_PREFIX);
    Bytes plain = {0};
    Asset *asset = asset_cache_find(id);
    if (!asset && bundle_unpack(bundle, record->place, &plain, error))
        asset = asset_create(bytes_span(&plain), error);
    array_free(&plain);
    bool ok = asset && (text_equal(asset->id, id) || error_input(error, "it has another hash"));
    if (ok)
        asset_set_add(assets, asset);
    asset_release(asset);
    if (!ok)
        error->kind = ERROR_INPUT;
    return ok || bundle_record_failed(bundle, record->place, error);
}

// One that is absent is left for whoever needs it to notice.
static bool read_assets(const Bundle *bundle, Episode *episode, Error *error)
{
    AssetSet *assets = &episode->assets;
    array_for_each (influence, &episode->influences) {
        const BundleRecord *record =
            bundle_find_record(&bundle->assets, BUNDLE_ASSET_PREFIX, influence->asset_id);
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

// Episodes of version 1, which are read into memory

// Takes the list of pieces, if there is one, off the front of an episode's bytes.
static Span take_piece_hashes(Span *bytes)
{
    uint32_t head[2] = {0}; // the mark and the count
    if (bytes->size >= sizeof head)
        memcpy(head, bytes->data, sizeof head);
    size_t size = sizeof head + (size_t)head[1] * HASH_LENGTH;
    if (head[0] != PIECES_MARK || size > bytes->size)
        return (Span){0};
    Span hashes = {bytes->data + sizeof head, size - sizeof head};
    *bytes = (Span){bytes->data + size, bytes->size - size};
    return hashes;
}

static bool append_piece(RowBatch *rows, RowBatch *piece, Error *error)
{
    size_t size = (rows->actors.count + piece->actors.count) * sizeof(ActorRow) +
                  (rows->actions.count + piece->actions.count) * sizeof(ActionRow);
    if (size > RECORD_MAX_BYTES)
        return error_input(error, "its rows take more than %zu MiB", RECORD_MAX_BYTES >> 20);
    match_rows_sort_by_frame(piece);
    array_for_each (row, &piece->actors)
        array_push(&rows->actors, *row);
    array_for_each (row, &piece->actions)
        array_push(&rows->actions, *row);
    return true;
}

static bool read_piece(const Bundle *bundle, const uint8_t *hash, RowBatch *rows,
                       size_t *unpacked_bytes, Error *error)
{
    const BundleRecord *record =
        bundle_find_record(&bundle->pieces, BUNDLE_PIECE_PREFIX, (const char *)hash);
    if (!record)
        return error_input(error, "a chunk of its match is missing");
    Bytes plain = {0};
    RecordTables piece = {0};
    bool ok = bundle_unpack(bundle, record->place, &plain, error) &&
              record_decode(bytes_span(&plain), 0, &piece, error) &&
              append_piece(rows, &piece.rows, error);
    *unpacked_bytes += MAX(plain.count, record->place.size);
    array_free(&plain);
    record_tables_free(&piece);
    if (!ok)
        error_set(error, error->kind, "in the chunk of its match at byte %zu, %s",
                  record->place.offset, error->message);
    return ok;
}

static bool read_pieces(const Bundle *bundle, Span hashes, RowBatch *rows, Error *error)
{
    size_t unpacked_bytes = 0;
    for (size_t i = 0; i < hashes.size / HASH_LENGTH; i++) {
        if (!read_piece(bundle, hashes.data + i * HASH_LENGTH, rows, &unpacked_bytes, error))
            return false;
        if (i == PIECES_MAX || unpacked_bytes > PIECES_MAX_BYTES)
            return error_input(error, "it names more than %d chunks, or %zu MiB of them",
                               PIECES_MAX, PIECES_MAX_BYTES >> 20);
    }
    return true;
}

static RowSource *read_whole(const Bundle *bundle, Span piece_hashes, RecordTables *tables,
                             Error *error)
{
    bool ok =
        (tables->episode->frame_count <= UNCHUNKED_FRAMES_MAX ||
         error_input(error, "it has more than %d frames, and no chunks", UNCHUNKED_FRAMES_MAX)) &&
        read_pieces(bundle, piece_hashes, &tables->rows, error) &&
        bundle_rows_check_order(&tables->rows, (FrameRange){INT32_MIN, INT32_MAX}, error);
    return ok ? row_source_in_memory(&tables->rows) : NULL;
}

// Either version

// Version 1 has no spec.
static const EpisodeRow BLANK_ROW = {.spec.camera = {CAMERA_FOV_DEFAULT_DEG}};

static bool check_id(const BundleRecord *record, const EpisodeRow *row, Error *error)
{
    return text_equal(row->episode_id, record->id) ||
           error_input(error, "it holds the episode '%s'", row->episode_id);
}

static bool decode_episode(Bundle *bundle, const BundleRecord *record, Span bytes, Episode *episode,
                           Error *error)
{
    RecordTables tables = {&episode->row};
    Span piece_hashes = take_piece_hashes(&bytes);
    if (record_decode(bytes, 0, &tables, error))
        episode->source = tables.index.frames.count > 0
                              ? bundle_rows_open(bundle, &tables, error)
                              : read_whole(bundle, piece_hashes, &tables, error);
    episode->row.episode_key = 0;
    episode->scene = tables.scene;
    episode->influences = tables.rows.influences;
    tables.scene = (Bytes){0};
    tables.rows.influences = (InfluenceRows){0};
    record_tables_free(&tables);
    return episode->source && check_id(record, &episode->row, error);
}

bool bundle_read(Bundle *bundle, size_t index, Episode *episode, Error *error)
{
    *episode = (Episode){.row = BLANK_ROW};
    const BundleRecord *record = &bundle->records.items[index];
    Bytes plain = {0};
    bool ok = bundle_unpack(bundle, record->place, &plain, error) &&
              decode_episode(bundle, record, bytes_span(&plain), episode, error);
    array_free(&plain);
    return ok ? read_assets(bundle, episode, error)
              : bundle_record_failed(bundle, record->place, error);
}

bool bundle_read_row(const Bundle *bundle, size_t index, EpisodeRow *row, Error *error)
{
    *row = BLANK_ROW;
    const BundleRecord *record = &bundle->records.items[index];
    RecordTables tables = {row};
    Bytes plain = {0};
    bool ok = bundle_unpack(bundle, record->place, &plain, error);
    Span bytes = bytes_span(&plain);
    take_piece_hashes(&bytes);
    ok = ok && record_decode(bytes, 0, &tables, error) && check_id(record, row, error);
    row->episode_key = 0;
    record_tables_free(&tables);
    array_free(&plain);
    return ok || bundle_record_failed(bundle, record->place, error);
}

bool bundle_read_alone(const char *path, Episode *episode, Error *error)
{
    *episode = (Episode){0};
    Bundle *bundle = bundle_open(path, error);
    bool ok = bundle &&
              (bundle_count(bundle) == 1 || error_input(error, "it does not hold one episode")) &&
              bundle_read(bundle, 0, episode, error);
    bundle_close(bundle);
    return ok;
}
