// What the daemon and a capture worker say to each other, over the worker's standard input and
// output. Each message is led by its size, as 4 little-endian bytes.
#pragma once

#include "common/store/rows.h"
#include "proto/message.h"

// The daemon's number for an episode whose images are being drawn.
typedef int64_t FilmId;

// To the worker: draws for this film may follow.
typedef struct FilmOpen {
    FilmId film;
    char episode_id[ID_SIZE];
    PawnId pawn;
    int32_t width, height;
    Span scene;
    int32_t render_version;
} FilmOpen;

// To the worker: films may use this from now on, until it is told to forget its assets.
typedef struct FilmAsset {
    Span bytes;
} FilmAsset;

typedef struct FilmDraw {
    FilmId film;
    int32_t sim_frame;
    Span snapshot; // against the scene as it was built
} FilmDraw;

typedef struct FilmClose {
    FilmId film;
} FilmClose;

// From the worker: one for each draw, in order.
typedef struct FilmDrawn {
    uint64_t pixel_hash;
    int64_t image_bytes;
    char error[ERROR_MESSAGE_MAX]; // empty if both files were written
} FilmDrawn;

extern const MessageType MESSAGE_FILM_OPEN, MESSAGE_FILM_DRAW, MESSAGE_FILM_CLOSE,
    MESSAGE_FILM_ASSET, MESSAGE_FILM_FORGET, MESSAGE_FILM_DRAWN;

void framed_put(Bytes *out, const MessageType *type, const void *body);

// Finds the whole message at `*offset`, if there is one, and moves the offset past it.
bool framed_next(const Bytes *received, size_t *offset, Span *message);
