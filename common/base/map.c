#include "common/base/map.h"

#include <assert.h>

#include "common/base/memory.h"
#include "common/base/random.h"

static size_t home_of(const Map *map, uint64_t key)
{
    return (size_t)random_mix(key) & (map->capacity - 1);
}

// The slot that holds the key, or the free one where it belongs.
static size_t probe(const Map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

static void grow(Map *map)
{
    Map old = *map;
    map->capacity = MAX(old.capacity * 2, 8);
    map->slots = memory_new(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            map->slots[probe(map, old.slots[i].key)] = old.slots[i];
    free(old.slots);
}

void *map_get(const Map *map, uint64_t key)
{
    return map->count ? map->slots[probe(map, key)].value : NULL;
}

void map_put(Map *map, uint64_t key, void *value)
{
    assert(value);
    if (map->count >= map->capacity / 2)
        grow(map);
    MapSlot *slot = &map->slots[probe(map, key)];
    map->count += !slot->value;
    *slot = (MapSlot){key, value};
}

void map_remove(Map *map, uint64_t key)
{
    if (!map_get(map, key))
        return;
    size_t mask = map->capacity - 1;
    size_t hole = probe(map, key);
    // Pull back each later entry whose probe passes through the hole, so that it stays findable.
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
}

void map_free(Map *map)
{
    free(map->slots);
    *map = (Map){0};
}
