#include "client/lib/download.h"

#include "common/asset/asset_cache.h"
#include "common/base/text.h"

// Enough to keep a distant link busy, and far below what the server lets a client fall behind.
#define CHUNKS_AHEAD 4
// About what it takes to keep a message, however small.
#define MESSAGE_OVERHEAD_BYTES 128

static void request_chunks(Download *download, SendBuffer *send_buffer)
{
    int64_t until = (int64_t)download->received.count + (int64_t)CHUNKS_AHEAD * ASSET_CHUNK_BYTES;
    AssetChunk request = {0};
    TEXT_COPY(request.asset_id, download->wanted.asset_id);
    for (; download->requested_bytes < MIN(until, download->wanted.size);
         download->requested_bytes += ASSET_CHUNK_BYTES) {
        request.offset = download->requested_bytes;
        send_buffer_send(send_buffer, &MESSAGE_FETCH, &request);
    }
}

// Takes over the caller's reference.
static void keep(Download *download, Asset *asset)
{
    asset_set_add(&download->assets, asset);
    asset_release(asset);
}

bool download_on_offer(Download *download, const Message *message, SendBuffer *send_buffer,
                       Error *error)
{
    AssetOffer offer = {0};
    if (!message_read(message, &MESSAGE_ASSET, &offer, error))
        return false;
    if (offer.size < 1 || (size_t)offer.size > ASSET_MAX_BYTES)
        return error_input(error, "an asset has an impossible size");
    const AssetSet *assets = &download->assets;
    if (!asset_set_find(assets, offer.asset_id) &&
        (assets->count >= CLIENT_ASSETS_MAX ||
         asset_set_bytes(assets) + offer.size > CLIENT_ASSETS_MAX_BYTES))
        return error_input(error, "it offers more than %d assets, or %lld MiB, on one connection",
                           CLIENT_ASSETS_MAX, CLIENT_ASSETS_MAX_BYTES >> 20);
    Asset *known = asset_cache_find(offer.asset_id);
    if (known) {
        keep(download, known);
        return true;
    }
    download->wanted = offer;
    download->requested_bytes = 0;
    request_chunks(download, send_buffer);
    return true;
}

static bool finish(Download *download, Error *error)
{
    Asset *asset = asset_create(bytes_span(&download->received), error);
    array_free(&download->received);
    if (!asset)
        return false;
    bool is_wanted = text_equal(asset->id, download->wanted.asset_id);
    keep(download, asset);
    download->wanted = (AssetOffer){0};
    return is_wanted || error_input(error, "an asset does not have the hash that names it");
}

bool download_on_chunk(Download *download, const Message *message, SendBuffer *send_buffer,
                       Error *error)
{
    AssetChunk chunk = {0};
    if (!message_read(message, &MESSAGE_CHUNK, &chunk, error))
        return false;
    if (!download_is_busy(download) || chunk.offset != (int64_t)download->received.count)
        return error_input(error, "a part of an asset came unasked");
    bytes_append(&download->received, chunk.data.data, chunk.data.size);
    if ((int64_t)download->received.count >= download->wanted.size)
        return finish(download, error);
    request_chunks(download, send_buffer);
    return true;
}

bool download_defer_message(Download *download, const Message *message, Error *error)
{
    download->waiting_bytes += message->bytes.size + MESSAGE_OVERHEAD_BYTES;
    if (download->waiting_bytes > HELD_BACK_MAX_BYTES)
        return error_input(error, "it sent more than %d MiB while an asset was awaited",
                           HELD_BACK_MAX_BYTES >> 20);
    Bytes copy = {0};
    bytes_append(&copy, message->bytes.data, message->bytes.size);
    array_push(&download->waiting, copy);
    return true;
}

void download_reset(Download *download)
{
    array_for_each (message, &download->waiting)
        array_free(message);
    array_free(&download->waiting);
    download->waiting_bytes = 0;
    array_free(&download->received);
    download->wanted = (AssetOffer){0};
}

void download_free(Download *download)
{
    download_reset(download);
    asset_set_free(&download->assets);
}
