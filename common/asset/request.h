// How a world asks for a file. The answer comes from a folder, from the program itself or from a
// recording, and the world cannot tell which.
#pragma once

#include "common/base/error.h"
#include "common/scene/asset.h"

#define ASSET_PATH_SIZE 256

// How an OBJ file differs from the usual, which is right-handed with Z up.
typedef enum MeshOption {
    MESH_Y_UP = 1 << 0,
    MESH_LEFT_HANDED = 1 << 1,
} MeshOption;

typedef struct AssetRequest {
    AssetKind kind;
    char path[ASSET_PATH_SIZE]; // under the scenario's folder: with "/", and no "." or ".."
    int32_t mesh_options;
} AssetRequest;

static inline bool asset_request_is_same(const AssetRequest *a, const AssetRequest *b)
{
    return a->kind == b->kind && a->mesh_options == b->mesh_options &&
           strcmp(a->path, b->path) == 0;
}

typedef struct AssetSupply {
    void *context;
    // The asset is of the kind that was asked for, and lasts as long as the world. An error's
    // message may be recorded, so it names no path but the request's.
    Asset *(*open)(void *context, const AssetRequest *request, Error *error);
} AssetSupply;
