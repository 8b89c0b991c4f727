// Messages between the daemon and a capture worker, over the worker's standard input and
// output. Each message is led by its size, as 4 little-endian bytes.
#pragma once

#include "common/model/rows.h"
#include "proto/wire/envelope.h"

// The daemon's number for an episode whose images are being drawn.
typedef int64_t CaptureStreamId;

// To the worker: draws for this stream may follow.
typedef struct CaptureOpen {
    CaptureStreamId capture_stream;
    char episode_id[ID_SIZE];
    PawnId pawn;
    int32_t width, height;
    Span scene;
    int32_t render_version;
    CameraDef camera;
} CaptureOpen;

// To the worker: streams may use this from now on, until it is told to forget its assets.
typedef struct CaptureAsset {
    Span bytes;
} CaptureAsset;

typedef struct CaptureDraw {
    CaptureStreamId capture_stream;
    int32_t sim_frame;
    Span snapshot; // against the scene as it was built
} CaptureDraw;

typedef struct CaptureClose {
    CaptureStreamId capture_stream;
} CaptureClose;

// From the worker: one for each draw, in order.
typedef struct CaptureDrawn {
    uint64_t pixel_hash;
    int64_t image_bytes;
    char error[ERROR_MESSAGE_MAX]; // empty if both files were written
} CaptureDrawn;

extern const MessageType MESSAGE_CAPTURE_OPEN, MESSAGE_CAPTURE_DRAW, MESSAGE_CAPTURE_CLOSE,
    MESSAGE_CAPTURE_ASSET, MESSAGE_CAPTURE_FORGET, MESSAGE_CAPTURE_DRAWN;

void framed_put(Bytes *out, const MessageType *type, const void *body);

// Finds the whole message at `*offset`, if there is one, and moves the offset past it.
bool framed_next(const Bytes *received, size_t *offset, Span *message);
