#include "common/nav/terrain.h"

#include "common/base/map.h"
#include "common/base/random.h"
#include "common/nav/obstacles.h"
#include "common/scene/scene_copy.h"
#include "common/sim/sweep.h"

#define TILE_CM 300.0
#define TILE_MOVE_MAX_CM WALK_LEG_MAX_CM // from inside a tile
#define TILE_MARGIN_CM (TILE_MOVE_MAX_CM + CAPSULE_RADIUS_CM + 1)

#define TILE_SLACK_CM 55.0 // by which a remembered walk may be longer
#define KEY_STEPS_PER_CM 16.0
#define TILE_WALKS_MAX 8192

// Copies of a terrain share their tiles, with copy-on-write.
typedef struct Tile {
    Bounds column; // of all that a short move from inside it can touch
    Scene scene;
    bool is_current;
    Array(TerrainWalk) walks; // that start in it, and are remembered
    Map walk_numbers;         // from their ends to their index plus 1
    int references;
} Tile;

struct Terrain {
    Scene whole;
    Obstacles solids;
    Map tiles; // each made when it is first needed
};

static Tile *tile_create(Bounds column)
{
    return memory_copy(&(Tile){column, .references = 1}, sizeof(Tile));
}

static void tile_release(Tile *tile)
{
    if (--tile->references > 0)
        return;
    scene_free(&tile->scene);
    array_free(&tile->walks);
    map_free(&tile->walk_numbers);
    free(tile);
}

static Tile *tile_unshare(Tile *shared)
{
    Tile *tile = memory_copy(shared, sizeof *tile);
    shared->references--;
    tile->references = 1;
    scene_unshare(&tile->scene);
    array_unshare(&tile->walks);
    map_unshare(&tile->walk_numbers);
    return tile;
}

static bool is_solid(const void *unused, const Actor *actor)
{
    (void)unused;
    return actor->flags & ACTOR_BLOCKS_PAWNS;
}

bool terrain_update(Terrain *terrain, const Scene *scene, const ActorId *left_out,
                    size_t left_out_count)
{
    scene_rewind(&terrain->whole, scene);
    for (size_t i = 0; i < left_out_count; i++) {
        Actor *actor = scene_actor(&terrain->whole, left_out[i]);
        if (actor)
            actor->flags = 0;
    }
    const Vec3 slack_cm = {TILE_SLACK_CM, TILE_SLACK_CM, 0};
    obstacles_update(&terrain->solids, &terrain->whole, is_solid, NULL);
    for (size_t i = 0; i < terrain->tiles.capacity; i++) {
        Tile *tile = terrain->tiles.slots[i].value;
        if (tile && obstacles_changed_in(&terrain->solids,
                                         (Bounds){vec3_sub(tile->column.min, slack_cm),
                                                  vec3_add(tile->column.max, slack_cm)})) {
            terrain->tiles.slots[i].value = tile_create(tile->column);
            tile_release(tile);
        }
    }
    return terrain->solids.changes.count > 0;
}

Terrain *terrain_create(const Scene *scene, const ActorId *left_out, size_t left_out_count)
{
    Terrain *terrain = memory_new(1, sizeof *terrain);
    terrain_update(terrain, scene, left_out, left_out_count);
    return terrain;
}

Terrain *terrain_copy(const Terrain *terrain)
{
    if (!terrain)
        return NULL;
    Terrain *copy = memory_copy(terrain, sizeof *copy);
    scene_unshare(&copy->whole);
    obstacles_unshare(&copy->solids);
    map_unshare(&copy->tiles);
    for (size_t i = 0; i < copy->tiles.capacity; i++) {
        Tile *tile = copy->tiles.slots[i].value;
        if (tile)
            tile->references++;
    }
    return copy;
}

void terrain_destroy(Terrain *terrain)
{
    if (!terrain)
        return;
    for (size_t i = 0; i < terrain->tiles.capacity; i++) {
        Tile *tile = terrain->tiles.slots[i].value;
        if (tile)
            tile_release(tile);
    }
    map_free(&terrain->tiles);
    obstacles_free(&terrain->solids);
    scene_free(&terrain->whole);
    free(terrain);
}

bool terrain_has_solid_in(const Terrain *terrain, Bounds bounds)
{
    array_for_each (solid, &terrain->solids.list)
        if (bounds_overlap(&bounds, &solid->bounds))
            return true;
    return false;
}

// Returns NULL unless a tile covers moves of that reach from there.
static Tile *tile_at(Terrain *terrain, Vec3 centre_cm, double reach_cm)
{
    if (!(reach_cm <= TILE_MOVE_MAX_CM) || !lengths_are_valid(centre_cm))
        return NULL;
    double x = floor(centre_cm.x / TILE_CM), y = floor(centre_cm.y / TILE_CM);
    uint64_t key = (uint64_t)(int64_t)x << 32 | (uint32_t)(int32_t)y;
    Tile *tile = map_get(&terrain->tiles, key);
    if (!tile) {
        double half_cm = TILE_CM / 2 + TILE_MARGIN_CM;
        tile = tile_create(bounds_around((Vec3){(x + 0.5) * TILE_CM, (y + 0.5) * TILE_CM, 0},
                                         (Vec3){half_cm, half_cm, INFINITY}));
        map_put(&terrain->tiles, key, tile);
    } else if (tile->references > 1) {
        tile = tile_unshare(tile);
        map_put(&terrain->tiles, key, tile);
    }
    if (!tile->is_current) {
        array_for_each (solid, &terrain->solids.list)
            if (bounds_overlap(&tile->column, &solid->bounds))
                array_push(&tile->scene.actors, *scene_actor(&terrain->whole, solid->id));
        scene_index(&tile->scene);
        tile->is_current = true;
    }
    return tile;
}

static const Scene *nearby_scene(Terrain *terrain, Vec3 centre_cm, double reach_cm)
{
    const Tile *tile = tile_at(terrain, centre_cm, reach_cm);
    return tile ? &tile->scene : &terrain->whole;
}

bool terrain_sweep(Terrain *terrain, Vec3 from_cm, Vec3 to_cm, Vec3 *end_cm)
{
    Vec3 move_cm = vec3_sub(to_cm, from_cm);
    const Scene *scene = nearby_scene(terrain, from_cm, vec3_length(vec3_flat(move_cm)));
    SweepHit hit = sweep_capsule(scene, from_cm, move_cm);
    if (end_cm)
        *end_cm = hit.centre_cm;
    return hit.actor == ACTOR_NONE;
}

static const Scene *scene_for_leg(void *terrain, Vec3 centre_cm)
{
    return nearby_scene(terrain, centre_cm, WALK_LEG_MAX_CM);
}

TerrainWalk terrain_walk(Terrain *terrain, Vec3 from_cm, Vec3 to_cm)
{
    return walk_toward(scene_for_leg, terrain, from_cm, to_cm);
}

static uint64_t walk_key(Vec3 from_cm, Vec3 to_cm)
{
    const double lengths_cm[] = {from_cm.x, from_cm.y, from_cm.z, to_cm.x, to_cm.y};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(lengths_cm); i++)
        key = random_mix(key + (uint64_t)(int64_t)floor(lengths_cm[i] * KEY_STEPS_PER_CM + 0.5));
    return key;
}

TerrainWalk terrain_walk_cached(Terrain *terrain, Vec3 from_cm, Vec3 to_cm)
{
    Tile *tile = tile_at(terrain, from_cm, horizontal_distance(from_cm, to_cm) - TILE_SLACK_CM);
    if (!tile)
        return terrain_walk(terrain, from_cm, to_cm);
    uint64_t key = walk_key(from_cm, to_cm);
    uintptr_t number = (uintptr_t)map_get(&tile->walk_numbers, key);
    if (number > 0)
        return tile->walks.items[number - 1];
    TerrainWalk walk = terrain_walk(terrain, from_cm, to_cm);
    if (tile->walks.count < TILE_WALKS_MAX) {
        array_push(&tile->walks, walk);
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        map_put(&tile->walk_numbers, key, (void *)(uintptr_t)tile->walks.count);
    }
    return walk;
}

bool terrain_step(Terrain *terrain, PawnState *pawn, const Action *action)
{
    double reach_cm = vec3_length(vec3_flat(pawn->velocity_cm_s)) / FRAMES_PER_SECOND +
                      TOP_SPEED_CM_S / FRAMES_PER_SECOND;
    return movement_step(nearby_scene(terrain, pawn->position_cm, reach_cm), pawn, action);
}
