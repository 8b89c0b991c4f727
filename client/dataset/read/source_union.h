// Several stores, bundles or episode folders as one source (docs/reference/bundles.md). It knows
// which member each episode is read from. Only client/dataset/read uses this.
#pragma once

#include "client/dataset/read/catalog.h"

// It is reference-counted, and any thread may use it.
typedef struct SourceUnion SourceUnion;

// A folder of bundles gives a member for each. An episode that several members have counts once,
// and one of a participant who has withdrawn from any of the stores is left out. Returns NULL if a
// member cannot be opened, if two have different episodes of the same id, or if a folder of bundles
// has recordings in a subfolder that is not among the paths.
SourceUnion *source_union_open(const char *const *paths, size_t count, Error *error);
SourceUnion *source_union_retain(SourceUnion *members);
// Takes NULL too.
void source_union_release(SourceUnion *members);

// For messages: the folder's path, or the first of a list and their number.
const char *source_union_name(const SourceUnion *members);

// Appends the episodes' names, sorted.
void source_union_list(const SourceUnion *members, StringList *names);

// Returns NULL if no member has the episode.
const Source *source_union_find(const SourceUnion *members, const char *name);

bool source_union_has_bundle(const SourceUnion *members, const char *path);

// It also empties the catalog's cache, which is a connection too.
void source_union_close_idle_connections(SourceUnion *members);

CatalogCache *source_union_lock_catalog(SourceUnion *members);
void source_union_unlock_catalog(SourceUnion *members);
