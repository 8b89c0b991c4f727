// A hash map from integers to pointers, which it does not own. A zeroed one is empty.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct MapSlot {
    uint64_t key;
    void *value; // NULL in a free slot
} MapSlot;

typedef struct Map {
    MapSlot *slots;
    size_t count;
    size_t capacity; // zero or a power of two
} Map;

// Returns NULL if the key is absent.
void *map_get(const Map *map, uint64_t key);
// Adds or replaces. `value` is not NULL.
void map_put(Map *map, uint64_t key, void *value);
void map_remove(Map *map, uint64_t key);
void map_free(Map *map);
