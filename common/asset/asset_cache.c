#include "common/asset/asset_cache.h"

#include <pthread.h>

#include "common/asset/cooked.h"
#include "common/base/sha256.h"
#include "common/base/text.h"

// Assets with a reference count of 0 stay in an LRU list up to this size, because a tool that reads
// one episode after another releases each before it needs the same assets again.
#define IDLE_MAX_BYTES ((size_t)32 * 1024 * 1024)
#define IDLE_MAX 64

// Content never changes under its hash, so sharing this between worlds changes no result.
static struct {
    pthread_mutex_t lock;
    AssetSet assets; // the most recently idle last
} cache = {PTHREAD_MUTEX_INITIALIZER};

static void destroy(Asset *asset)
{
    cooked_free(asset);
    array_free(&asset->bytes);
    free(asset);
}

static Asset *take_out(size_t index)
{
    Asset **slot = &cache.assets.items[index], *asset = *slot;
    memmove(slot, slot + 1, (--cache.assets.count - index) * sizeof(Asset *));
    return asset;
}

// The latest stays whatever its size.
static void trim_idle(void)
{
    size_t count = 0, bytes = 0;
    for (size_t i = cache.assets.count; i-- > 0;) {
        if (cache.assets.items[i]->reference_count > 0)
            continue;
        bytes += cache.assets.items[i]->bytes.count;
        if (++count > IDLE_MAX || (count > 1 && bytes > IDLE_MAX_BYTES))
            destroy(take_out(i));
    }
}

// Adds `newcomer`, if there is one, unless the id is known.
static Asset *hold_known(const char *id, Asset *newcomer)
{
    pthread_mutex_lock(&cache.lock);
    Asset *asset = asset_set_find(&cache.assets, id);
    if (!asset && newcomer) {
        asset = newcomer;
        array_push(&cache.assets, asset);
    }
    if (asset)
        asset_hold(asset);
    pthread_mutex_unlock(&cache.lock);
    return asset;
}

Asset *asset_cache_find(const char *id)
{
    return hold_known(id, NULL);
}

Asset *asset_create(Span bytes, Error *error)
{
    if (bytes.size > ASSET_MAX_BYTES) {
        error_set(error, ERROR_INPUT, "it takes more than %zu MiB", ASSET_MAX_BYTES >> 20);
        return NULL;
    }
    Sha256Text id = sha256_of(bytes);
    Asset *known = asset_cache_find(id.text);
    if (known)
        return known;
    Asset *asset = memory_new(1, sizeof *asset);
    TEXT_COPY(asset->id, id.text);
    bytes_append(&asset->bytes, bytes.data, bytes.size);
    // Another thread may have decoded the same bytes meanwhile.
    known = cooked_decode(asset, error) ? hold_known(id.text, asset) : NULL;
    if (known != asset)
        destroy(asset);
    return known;
}

Asset *asset_hold(Asset *asset)
{
    asset->reference_count++;
    return asset;
}

void asset_release(Asset *asset)
{
    if (!asset)
        return;
    pthread_mutex_lock(&cache.lock);
    if (--asset->reference_count == 0) {
        size_t index = 0;
        while (cache.assets.items[index] != asset)
            index++;
        take_out(index);
        array_push(&cache.assets, asset);
        trim_idle();
    }
    pthread_mutex_unlock(&cache.lock);
}

bool asset_set_add(AssetSet *assets, Asset *asset)
{
    array_for_each (held, assets)
        if (*held == asset)
            return false;
    array_push(assets, asset_hold(asset));
    return true;
}

void asset_set_free(AssetSet *assets)
{
    array_for_each (asset, assets)
        asset_release(*asset);
    array_free(assets);
}
