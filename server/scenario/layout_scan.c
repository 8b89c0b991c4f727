#include "server/scenario/layout_scan.h"

#include "common/scene/layout_hash.h"
#include "server/core/world_runner.h"

// docs/reference/limits.md gives these.
#define FIRST_SEEDS 128 // it goes past these only if layouts repeat
#define SCATTERED_SEEDS 32
#define SEEDS_MAX 16384
// In Lua instructions, of which the other costs below are rough equivalents.
#define WORK_MAX_WITHOUT_REPEATS 20000000
#define WORK_MAX 100000000
#define WORK_PER_BUILD 2000
#define WORK_PER_ACTOR 100
#define WORK_PER_FAILURE 4000000 // it may have run for its whole budget

// Importing a file costs about an instruction a byte, once.
static int64_t new_asset_bytes(LayoutScan *scan, const AssetSet *assets)
{
    int64_t bytes = 0;
    array_for_each (asset, assets) {
        uint64_t key = hash_bytes((*asset)->id, strlen((*asset)->id), 0);
        if (!map_get(&scan->seen_assets, key))
            bytes += (int64_t)(*asset)->bytes.count;
        map_put(&scan->seen_assets, key, scan);
    }
    return bytes;
}

static bool build(LayoutScan *scan, int64_t seed, uint64_t *layout_hash)
{
    WorldRunner world_runner;
    WorldDef world_def = {&scan->scenario, .seed = seed, .params = scan->params};
    bool was_built = world_runner_build(&world_runner, &world_def, &(Error){0});
    int64_t imported_bytes = new_asset_bytes(scan, &world_runner.assets);
    // What the first seed uses was imported when the scenario was offered.
    scan->work += seed > 0 ? imported_bytes : 0;
    if (was_built) {
        const Scene *scene = &world_runner.world->scene;
        *layout_hash = scene_layout_hash(scene);
        scan->work += WORK_PER_BUILD + script_host_build_instructions(world_runner.host) +
                      WORK_PER_ACTOR * (int64_t)scene->actors.count;
    } else {
        scan->work += WORK_PER_FAILURE;
    }
    world_runner_free(&world_runner);
    return was_built;
}

static bool has_work_left(const LayoutScan *scan)
{
    return scan->work < (scan->has_repeats ? WORK_MAX : WORK_MAX_WITHOUT_REPEATS);
}

static void add_next_seed(LayoutScan *scan)
{
    int64_t seed = scan->next_seed++;
    uint64_t layout_hash;
    if (!build(scan, seed, &layout_hash))
        return;
    if (map_get(&scan->lowest_seeds, layout_hash)) {
        scan->has_repeats = true;
    } else {
        map_put(&scan->lowest_seeds, layout_hash, memory_copy(&seed, sizeof seed));
        scan->newest_layout_seed = seed;
    }
}

// A world that takes level `seed % 500` repeats none among its first seeds.
static void try_scattered_seeds(LayoutScan *scan)
{
    for (int64_t i = 0; i < SCATTERED_SEEDS && !scan->has_repeats && has_work_left(scan); i++) {
        int64_t seed = FIRST_SEEDS + (int64_t)(hash_bytes(&i, sizeof i, 0) >> 34);
        uint64_t layout_hash;
        scan->has_repeats =
            build(scan, seed, &layout_hash) && map_get(&scan->lowest_seeds, layout_hash);
    }
}

static bool is_worth_going_on(const LayoutScan *scan)
{
    // No new layout has come in the later half of the seeds so far.
    bool has_found_all = scan->next_seed > 2 * scan->newest_layout_seed + FIRST_SEEDS;
    return has_work_left(scan) && scan->next_seed < SEEDS_MAX && !has_found_all &&
           (scan->next_seed < FIRST_SEEDS || scan->has_repeats);
}

void layout_scan_run(LayoutScan *scan, int64_t end_seed)
{
    while (!scan->is_finished && scan->next_seed < end_seed) {
        add_next_seed(scan);
        if (scan->next_seed == FIRST_SEEDS)
            try_scattered_seeds(scan);
        scan->is_finished = !is_worth_going_on(scan);
    }
}

bool layout_scan_find(const LayoutScan *scan, uint64_t layout_hash, int64_t seed,
                      int64_t *layout_seed)
{
    const int64_t *lowest = map_get(&scan->lowest_seeds, layout_hash);
    *layout_seed = lowest ? MIN(*lowest, seed) : seed;
    return lowest || scan->is_finished || seed <= scan->next_seed;
}

void layout_scan_free(LayoutScan *scan)
{
    for (size_t i = 0; i < scan->lowest_seeds.capacity; i++)
        free(scan->lowest_seeds.slots[i].value);
    map_free(&scan->lowest_seeds);
    map_free(&scan->seen_assets);
}
