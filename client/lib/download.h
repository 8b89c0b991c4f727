// Fetches the meshes and textures that the server's worlds use and this process lacks. Meanwhile
// the server's other messages wait, so no seat is ever shown a scene that it cannot draw.
#pragma once

#include "proto/messages/messages.h"
#include "proto/wire/send_buffer.h"

// A zeroed one is idle.
typedef struct Download {
    AssetSet assets; // all that the server has named so far

    AssetOffer wanted; // its id is empty while there is nothing to fetch
    Bytes received;
    int64_t requested_bytes;
    Array(Bytes) waiting; // messages
    size_t waiting_bytes;
} Download;

static inline bool download_is_busy(const Download *download)
{
    return download->wanted.asset_id[0] != '\0';
}

bool download_on_offer(Download *download, const Message *message, SendBuffer *send_buffer,
                       Error *error);
bool download_on_chunk(Download *download, const Message *message, SendBuffer *send_buffer,
                       Error *error);

bool download_defer_message(Download *download, const Message *message, Error *error);

// Drops the partial download after a lost connection. The server sends its offers again.
void download_reset(Download *download);
void download_free(Download *download);
