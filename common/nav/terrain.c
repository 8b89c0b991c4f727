#include "common/nav/terrain.h"

#include "common/base/map.h"
#include "common/sim/sweep.h"

#define TILE_CM 300.0
#define TILE_MOVE_MAX_CM WALK_LEG_MAX_CM // from inside a tile
#define TILE_MARGIN_CM (TILE_MOVE_MAX_CM + CAPSULE_RADIUS_CM + 1)

struct Terrain {
    Scene whole;
    Map tiles; // each a Scene, made when it is first needed
};

Terrain *terrain_create(const Scene *scene, const ActorId *left_out, size_t left_out_count)
{
    Terrain *terrain = memory_new(1, sizeof *terrain);
    scene_rewind(&terrain->whole, scene);
    for (size_t i = 0; i < left_out_count; i++) {
        Actor *actor = scene_actor(&terrain->whole, left_out[i]);
        if (actor)
            actor->flags = 0;
    }
    return terrain;
}

void terrain_destroy(Terrain *terrain)
{
    if (!terrain)
        return;
    for (size_t i = 0; i < terrain->tiles.capacity; i++) {
        Scene *tile = terrain->tiles.slots[i].value;
        if (tile)
            scene_free(tile);
        free(tile);
    }
    map_free(&terrain->tiles);
    scene_free(&terrain->whole);
    free(terrain);
}

static const Scene *nearby_scene(Terrain *terrain, Vec3 centre_cm, double reach_cm)
{
    if (!(reach_cm <= TILE_MOVE_MAX_CM) || !lengths_are_valid(centre_cm))
        return &terrain->whole;
    double x = floor(centre_cm.x / TILE_CM), y = floor(centre_cm.y / TILE_CM);
    uint64_t key = (uint64_t)(int64_t)x << 32 | (uint32_t)(int32_t)y;
    Scene *tile = map_get(&terrain->tiles, key);
    if (tile)
        return tile;

    double half_cm = TILE_CM / 2 + TILE_MARGIN_CM;
    Bounds column = bounds_around((Vec3){(x + 0.5) * TILE_CM, (y + 0.5) * TILE_CM, 0},
                                  (Vec3){half_cm, half_cm, INFINITY});
    tile = memory_new(1, sizeof *tile);
    array_for_each (actor, &terrain->whole.actors)
        if ((actor->flags & ACTOR_BLOCKS_PAWNS) && bounds_overlap(&column, &actor->bounds))
            array_push(&tile->actors, *actor);
    map_put(&terrain->tiles, key, tile);
    return tile;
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

bool terrain_step(Terrain *terrain, PawnState *pawn, const Action *action)
{
    double reach_cm = vec3_length(vec3_flat(pawn->velocity_cm_s)) / FRAMES_PER_SECOND +
                      TOP_SPEED_CM_S / FRAMES_PER_SECOND;
    return movement_step(nearby_scene(terrain, pawn->position_cm, reach_cm), pawn, action);
}
