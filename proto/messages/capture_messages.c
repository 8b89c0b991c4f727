#include "proto/messages/capture_messages.h"

static const Field OPEN_FIELDS[] = {
    FIELD(CaptureOpen, capture_stream),
    FIELD(CaptureOpen, episode_id),
    FIELD(CaptureOpen, pawn),
    FIELD(CaptureOpen, width),
    FIELD(CaptureOpen, height),
    FIELD(CaptureOpen, scene),
    FIELD(CaptureOpen, render_version),
    FIELD_AS("fov_deg", CaptureOpen, camera.fov_deg),
    {0},
};

static const Field ASSET_FIELDS[] = {
    FIELD(CaptureAsset, bytes),
    {0},
};

static const Field NO_FIELDS[] = {{0}};

static const Field DRAW_FIELDS[] = {
    FIELD(CaptureDraw, capture_stream),
    FIELD(CaptureDraw, sim_frame),
    FIELD(CaptureDraw, snapshot),
    {0},
};

static const Field CLOSE_FIELDS[] = {
    FIELD(CaptureClose, capture_stream),
    {0},
};

static const Field DRAWN_FIELDS[] = {
    FIELD(CaptureDrawn, pixel_hash, .required = true),
    FIELD(CaptureDrawn, image_bytes, .required = true),
    FIELD(CaptureDrawn, error),
    {0},
};

const MessageType MESSAGE_CAPTURE_OPEN = {"open", OPEN_FIELDS};
const MessageType MESSAGE_CAPTURE_DRAW = {"draw", DRAW_FIELDS};
const MessageType MESSAGE_CAPTURE_CLOSE = {"close", CLOSE_FIELDS};
const MessageType MESSAGE_CAPTURE_ASSET = {"asset", ASSET_FIELDS};
const MessageType MESSAGE_CAPTURE_FORGET = {"forget", NO_FIELDS};
const MessageType MESSAGE_CAPTURE_DRAWN = {"drawn", DRAWN_FIELDS};

void framed_put(Bytes *out, const MessageType *type, const void *body)
{
    uint32_t size = 0;
    size_t start = out->count;
    bytes_append(out, &size, sizeof size);
    message_put(out, type, body);
    size = (uint32_t)(out->count - start - sizeof size);
    memcpy(out->items + start, &size, sizeof size);
}

bool framed_next(const Bytes *received, size_t *offset, Span *message)
{
    uint32_t size;
    size_t available = received->count - *offset;
    if (available < sizeof size)
        return false;
    memcpy(&size, received->items + *offset, sizeof size);
    if (available - sizeof size < size)
        return false;
    *message = (Span){received->items + *offset + sizeof size, size};
    *offset += sizeof size + size;
    return true;
}
