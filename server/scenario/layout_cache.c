#include "server/scenario/layout_cache.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/scenario/layout_scan.h"

struct CachedScan {
    Link link;
    const Scenario *scenario;
    int64_t revision;
    char params[SETTINGS_SIZE];
    // While it runs, only its thread may use these.
    LayoutScan scan;
    FileCache files;
};

static void destroy(CachedScan *cached)
{
    list_unlink(&cached->link);
    layout_scan_free(&cached->scan);
    file_cache_free(&cached->files);
    free(cached);
}

static CachedScan *find_or_create(LayoutCache *cache, const Scenario *scenario, const char *params)
{
    list_for_each (cached, &cache->scans, CachedScan, link) {
        if (cached->scenario == scenario && cached->revision == scenario->revision &&
            text_equal(cached->params, params))
            return cached;
        bool is_outdated = cached->revision != cached->scenario->revision;
        if ((is_outdated || cache->scans.count >= LAYOUT_SCANS_MAX) && cached != cache->running)
            destroy(cached);
    }

    CachedScan *cached = memory_new(1, sizeof *cached);
    cached->scenario = scenario;
    cached->revision = scenario->revision;
    cached->scan.scenario =
        scenario_registry_copy_scenario(cache->registry, scenario, &cached->files);
    TEXT_COPY(cached->params, params);
    TEXT_COPY(cached->scan.params, params);
    return cached;
}

// Returns NULL while it runs.
static CachedScan *get_idle(LayoutCache *cache, const Scenario *scenario, const char *params)
{
    CachedScan *cached = find_or_create(cache, scenario, params);
    list_unlink(&cached->link);
    list_append(&cache->scans, &cached->link);
    return cached == cache->running ? NULL : cached;
}

static void run_scan(uv_work_t *work)
{
    LayoutCache *cache = CONTAINER_OF(work, LayoutCache, work);
    layout_scan_run(&cache->running->scan, cache->end_seed);
}

static void on_scan_over(uv_work_t *work, int status)
{
    (void)status;
    LayoutCache *cache = CONTAINER_OF(work, LayoutCache, work);
    if (cache->running->scan.is_finished) {
        file_cache_free(&cache->running->files);
        cache->running->files = (FileCache){0};
    }
    cache->running = NULL;
    match_set_layouts_scanned(cache->registry->admission->matches);
}

// If another scan is running, the core asks again when that is over.
static void continue_scan(LayoutCache *cache, CachedScan *cached, int64_t end_seed)
{
    if (cache->running)
        return;
    cache->running = cached;
    // Doubling saves a run of consecutive seeds from waiting once each.
    cache->end_seed = MAX(end_seed, 2 * cached->scan.next_seed);
    if (cache->registry->loop)
        uv_queue_work(cache->registry->loop, &cache->work, run_scan, on_scan_over);
}

void layout_cache_scan_now(LayoutCache *cache, int64_t until_ns)
{
    LayoutScan *scan = &cache->running->scan;
    while (!scan->is_finished && scan->next_seed < cache->end_seed) {
        layout_scan_run(scan, scan->next_seed + 1);
        if (clock_now_ns() >= until_ns)
            return;
    }
    on_scan_over(&cache->work, 0);
}

bool layout_cache_find_layout_seed(LayoutCache *cache, const BuiltLayout *layout,
                                   int64_t *layout_seed)
{
    CachedScan *cached = get_idle(cache, layout->scenario, layout->params);
    if (!cached)
        return false;
    if (layout_scan_find(&cached->scan, layout->hash, layout->seed, layout_seed))
        return true;
    continue_scan(cache, cached, layout->seed);
    return false;
}

bool layout_cache_find_repeats(LayoutCache *cache, const Scenario *scenario, const char *params,
                               bool *has_repeats)
{
    CachedScan *cached = get_idle(cache, scenario, params);
    if (!cached)
        return false;
    *has_repeats = cached->scan.has_repeats;
    if (cached->scan.is_finished)
        return true;
    continue_scan(cache, cached, INT64_MAX);
    return false;
}

void layout_cache_free(LayoutCache *cache)
{
    list_for_each (cached, &cache->scans, CachedScan, link)
        destroy(cached);
}
