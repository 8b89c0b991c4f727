// The daemon's layout scans, one for each scenario and its parameters. They run on libuv's pool,
// one at a time and only as far as is needed, so no tick waits for them. If the registry has no
// loop, they run in layout_cache_scan_now.
#pragma once

#include "server/scenario/scenario_registry.h"

// The least recently used gives way, and is scanned again when it is next needed.
#define LAYOUT_SCANS_MAX 256

typedef struct CachedScan CachedScan;

// Set `registry` in a zeroed one.
typedef struct LayoutCache {
    ScenarioRegistry *registry;
    List scans;          // the least recently used first
    CachedScan *running; // the daemon must not stop while there is one
    int64_t end_seed;
    uv_work_t work;
} LayoutCache;

// These are ServerIo's functions of the same names.
bool layout_cache_find_layout_seed(LayoutCache *cache, const BuiltLayout *layout,
                                   int64_t *layout_seed);
bool layout_cache_find_repeats(LayoutCache *cache, const Scenario *scenario, const char *params,
                               bool *has_repeats);

// Without a loop, while `running` is set: goes on with that scan, for one seed at least.
void layout_cache_scan_now(LayoutCache *cache, int64_t until_ns);

void layout_cache_free(LayoutCache *cache);
