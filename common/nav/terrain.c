#include "common/nav/terrain.h"

#include "common/base/map.h"
#include "common/scene/raycast.h"
#include "common/sim/ground.h"

#define TILE_CM 300.0
#define TILE_MOVE_MAX_CM 110.0 // from inside a tile
#define TILE_MARGIN_CM (TILE_MOVE_MAX_CM + CAPSULE_RADIUS_CM + 1)

#define SWEEP_MAX_CM 110.0 // between two ground checks
#define FRAME_STEP_CM 20.0 // one frame's walk
#define PROGRESS_MIN_FRACTION 0.2
#define ARRIVAL_CM 0.5
#define CENTRE_HEIGHT_CM (CAPSULE_HALF_HEIGHT_CM + GROUND_HOVER_CM)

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

static bool hangs_on_edge(const Scene *scene, Footing footing)
{
    if (footing.height_cm - (footing.centre_cm.z - CENTRE_HEIGHT_CM) < 0.01)
        return false;
    Ray down = {footing.centre_cm, {0, 0, -1}, CENTRE_HEIGHT_CM + STEP_HEIGHT_CM};
    return scene_raycast(scene, down, ACTOR_BLOCKS_PAWNS).actor == ACTOR_NONE;
}

static bool is_wall(const SweepHit *hit)
{
    return hit->actor != ACTOR_NONE && hit->contact.normal.z == 0 &&
           hit->contact.point_cm.z >= hit->centre_cm.z;
}

// Moves by one long sweep where the path is clear or along a wall, and otherwise by one frame of
// the real movement. Sets `blocked` or leaves it.
static Footing advance(const Scene *scene, Vec3 from_cm, Vec3 remaining_cm, bool *blocked)
{
    Vec3 move_cm = vec3_limit(remaining_cm, SWEEP_MAX_CM);
    SweepHit hit = sweep_capsule(scene, from_cm, move_cm);
    bool has_met_wall = is_wall(&hit);
    if (has_met_wall) {
        *blocked = true;
        move_cm = vec3_scale(move_cm, 1 - hit.fraction);
        move_cm = vec3_along(move_cm, hit.contact.normal, -vec3_dot(move_cm, hit.contact.normal));
        if (vec3_length(move_cm) > ARRIVAL_CM)
            hit = sweep_capsule(scene, hit.centre_cm, move_cm);
    }
    if (hit.actor == ACTOR_NONE || (has_met_wall && is_wall(&hit)) ||
        vec3_distance(from_cm, hit.centre_cm) > FRAME_STEP_CM) {
        Footing footing = ground_find(scene, hit.centre_cm, STEP_HEIGHT_CM);
        if (footing.found)
            return footing;
    }
    PawnState pawn = {from_cm, .grounded = true};
    *blocked |= slide_on_ground(scene, &pawn, vec3_limit(remaining_cm, FRAME_STEP_CM));
    return ground_find(scene, pawn.position_cm, 0);
}

TerrainWalk terrain_walk(Terrain *terrain, Vec3 from_cm, Vec3 to_cm)
{
    TerrainWalk walk = {from_cm};
    Footing footing = {.centre_cm = from_cm};
    if (!lengths_are_valid(footing.centre_cm) || !lengths_are_valid(to_cm))
        return walk;
    const Scene *scene;
    for (bool goes_on = true; goes_on;) {
        Vec3 remaining_cm = vec3_flat(vec3_sub(to_cm, footing.centre_cm));
        scene = nearby_scene(terrain, footing.centre_cm, SWEEP_MAX_CM);
        footing = advance(scene, footing.centre_cm, remaining_cm, &walk.blocked);
        double left_cm = vec3_length(vec3_flat(vec3_sub(to_cm, footing.centre_cm)));
        goes_on = footing.found && left_cm > ARRIVAL_CM &&
                  vec3_length(remaining_cm) - left_cm > PROGRESS_MIN_FRACTION * FRAME_STEP_CM;
    }
    walk.end_cm = footing.centre_cm;
    walk.grounded = footing.found;
    walk.on_edge = footing.found && hangs_on_edge(scene, footing);
    return walk;
}

bool terrain_step(Terrain *terrain, PawnState *pawn, const Action *action)
{
    double reach_cm =
        vec3_length(vec3_flat(pawn->velocity_cm_s)) / FRAMES_PER_SECOND + FRAME_STEP_CM;
    return movement_step(nearby_scene(terrain, pawn->position_cm, reach_cm), pawn, action);
}
