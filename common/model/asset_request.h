// Which file a world asks for, and as what kind of asset.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ASSET_ID_SIZE 65 // a SHA-256 in hexadecimal
#define ASSET_PATH_SIZE 256

typedef enum AssetKind {
    ASSET_SCRIPT,
    ASSET_MESH,
    ASSET_TEXTURE,
} AssetKind;

extern const char *const ASSET_KIND_NAMES[];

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
