// Scenes and snapshots as MessagePack. Clients, capture workers and the store all get these bytes.
#pragma once

#include "common/codec/msgpack_io.h"
#include "common/scene/snapshot.h"

#define SCENE_HASH_SIZE 65

void scene_put(Bytes *out, const Scene *scene);

// Fills `scene`, which the caller frees if this succeeds. It borrows from `assets`.
bool scene_decode(Span bytes, const AssetSet *assets, Scene *scene, Error *error);

// How many actors an encoded scene has, or 0 if it is malformed.
int32_t scene_count_actors(Span bytes);

// The SHA-256 of an encoded scene, in hexadecimal.
void scene_hash_of(Span bytes, char hash[SCENE_HASH_SIZE]);

void snapshot_put(Bytes *out, const Snapshot *snapshot);

// Reads the cursor's next item, replacing the snapshot's contents.
void snapshot_read(Cursor *cursor, Snapshot *snapshot);
