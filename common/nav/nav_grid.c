#include "common/nav/nav_grid.h"

#include "common/scene/raycast.h"
#include "common/scene/scene_copy.h"
#include "common/sim/depenetration.h"
#include "common/sim/ground.h"
#include "common/sim/overlap.h"

#define LINK_UNTRIED (-2)
#define CELL_HEIGHT_CM 40.0 // less than a step, so that a cell has nothing that needs a jump
#define NEAR_CM 50.0        // legs from within this distance of `near_cm` share one scene
#define ARRIVAL_CM 1.0
#define DEPENETRATION_MAX_CM 60.0

#define NODES_PER_WORK 2
#define SWEEPS_PER_LEG 2
#define SWEEPS_PER_DEPENETRATION 200

static const int CELL_STEPS[NAV_GRID_DIRECTIONS][2] = {{1, 0}, {0, 1},  {-1, 0},  {0, -1},
                                                       {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};

bool nav_is_obstacle(const Actor *actor)
{
    return (actor->flags & (ACTOR_BLOCKS_PAWNS | ACTOR_LIGHTWEIGHT | ACTOR_DOOR)) ==
           ACTOR_BLOCKS_PAWNS;
}

static bool accepts_obstacle(const void *unused, const Actor *actor)
{
    (void)unused;
    return nav_is_obstacle(actor);
}

size_t nav_grid_unshare(NavGrid *grid)
{
    return array_unshare(&grid->nodes) + map_unshare(&grid->cells) +
           obstacles_unshare(&grid->obstacles) + scene_unshare(&grid->near);
}

void nav_grid_free(NavGrid *grid)
{
    array_free(&grid->nodes);
    map_free(&grid->cells);
    obstacles_free(&grid->obstacles);
    scene_free(&grid->near);
    *grid = (NavGrid){.change_count = grid->change_count + 1, .work = grid->work};
}

static void forget_links(NavNode *node)
{
    for (int direction = 0; direction < NAV_GRID_DIRECTIONS; direction++)
        node->links[direction] = LINK_UNTRIED;
}

static int64_t count_live_actors(const Scene *scene)
{
    return (int64_t)scene->actors.count - scene->destroyed_count;
}

void nav_grid_update(NavGrid *grid, const Scene *scene)
{
    grid->scene = scene;
    grid->near_work = 0;
    obstacles_update(&grid->obstacles, scene, accepts_obstacle, NULL);
    grid->work += count_live_actors(scene);
    if (grid->obstacles.changes.count == 0)
        return;
    const double reach_cm = CAPSULE_RADIUS_CM + 2 * NAV_GRID_CELL_CM;
    const Vec3 around_cm = {reach_cm, reach_cm, STANDING_HEIGHT_CM + 2 * STEP_HEIGHT_CM};
    bool has_changed = false;
    array_for_each (node, &grid->nodes) {
        if (obstacles_changed_in(&grid->obstacles, bounds_around(node->position_cm, around_cm))) {
            forget_links(node);
            node->is_outdated = has_changed = true;
        }
    }
    grid->change_count += has_changed;
    grid->work += (int64_t)(grid->nodes.count * grid->obstacles.changes.count / NODES_PER_WORK);
}

static const Scene *scene_near(void *object, Vec3 centre_cm)
{
    NavGrid *grid = object;
    if (grid->near_work == 0 || vec3_distance(centre_cm, grid->near_cm) > NEAR_CM) {
        const double reach_cm = NEAR_CM + WALK_LEG_MAX_CM + CAPSULE_RADIUS_CM + 1;
        Bounds reach =
            bounds_around(centre_cm, (Vec3){reach_cm, reach_cm, reach_cm + CAPSULE_HALF_HEIGHT_CM});
        grid->near.actors.count = 0;
        for (BroadPhaseWalk walk = scene_walk(grid->scene, &reach); broad_phase_walk_next(&walk);) {
            const Actor *actor = &grid->scene->actors.items[walk.slot];
            if (bounds_overlap(&reach, &actor->bounds) && nav_is_obstacle(actor))
                array_push(&grid->near.actors, *actor);
        }
        grid->near_cm = centre_cm;
        grid->near_work = SWEEPS_PER_LEG * overlap_estimate_work(&grid->near, centre_cm, NEAR_CM);
        grid->work += count_live_actors(grid->scene) / 8 + 4 * (int64_t)grid->near.actors.count;
    }
    grid->work += grid->near_work;
    return &grid->near;
}

TerrainWalk nav_grid_walk(NavGrid *grid, Vec3 from_cm, Vec3 to_cm)
{
    return walk_toward(scene_near, grid, from_cm, to_cm);
}

bool nav_grid_is_straight(NavGrid *grid, Vec3 from_cm, Vec3 to_cm)
{
    TerrainWalk walk = nav_grid_walk(grid, from_cm, to_cm);
    return walk.grounded && !walk.blocked && !walk.on_edge &&
           horizontal_distance(walk.end_cm, to_cm) < ARRIVAL_CM &&
           fabs(walk.end_cm.z - to_cm.z) < CELL_HEIGHT_CM;
}

typedef struct LineQuery {
    const Scene *scene;
    ActorId ignored;
} LineQuery;

static bool blocks_line(void *object, ActorId id)
{
    const LineQuery *query = object;
    return id != query->ignored && nav_is_obstacle(scene_actor(query->scene, id));
}

bool nav_has_line(NavGrid *grid, const Scene *scene, Vec3 from_cm, Vec3 to_cm, ActorId ignored)
{
    Vec3 offset_cm = vec3_sub(to_cm, from_cm);
    Ray ray = {from_cm, vec3_unit(offset_cm), vec3_length(offset_cm) - ARRIVAL_CM};
    if (ray.length_cm <= 0)
        return true;
    grid->work += 50 + count_live_actors(scene) / 8;
    return scene_raycast_among(scene, ray, ACTOR_BLOCKS_PAWNS, blocks_line,
                               &(LineQuery){scene, ignored})
               .actor == ACTOR_NONE;
}

static Vec3 cell_middle(Vec3 position_cm)
{
    return (Vec3){floor(position_cm.x / NAV_GRID_CELL_CM + 0.5) * NAV_GRID_CELL_CM,
                  floor(position_cm.y / NAV_GRID_CELL_CM + 0.5) * NAV_GRID_CELL_CM, position_cm.z};
}

// A cell is narrower than a pawn, so no wall can divide the positions in it.
static int32_t node_for(NavGrid *grid, Vec3 position_cm)
{
    const double places[] = {position_cm.x / NAV_GRID_CELL_CM + 0.5,
                             position_cm.y / NAV_GRID_CELL_CM + 0.5,
                             position_cm.z / CELL_HEIGHT_CM};
    uint64_t key = 0;
    for (size_t axis = 0; axis < COUNT_OF(places); axis++)
        key = key << 21 | ((uint64_t)(int64_t)floor(places[axis]) & ((1 << 21) - 1));
    uintptr_t number = (uintptr_t)map_get(&grid->cells, key);
    if (number == 0) {
        array_push(&grid->nodes, (NavNode){.is_outdated = true});
        number = grid->nodes.count;
        forget_links(&grid->nodes.items[number - 1]);
        map_put(&grid->cells, key, (void *)number); // NOLINT(performance-no-int-to-ptr)
    }
    NavNode *node = &grid->nodes.items[number - 1];
    if (node->is_outdated)
        node->position_cm = position_cm;
    node->is_outdated = false;
    return (int32_t)number - 1;
}

int32_t nav_grid_node_at(NavGrid *grid, Vec3 position_cm)
{
    const Scene *near = scene_near(grid, position_cm);
    Vec3 free_cm = position_cm;
    array_for_each (actor, &near->actors) {
        if (sweep_overlaps(actor, position_cm)) {
            free_cm = depenetration_find(near, position_cm);
            grid->work += grid->near_work / SWEEPS_PER_LEG * SWEEPS_PER_DEPENETRATION;
            if (vec3_distance(free_cm, position_cm) > DEPENETRATION_MAX_CM)
                return NAV_NODE_NONE;
            break;
        }
    }
    TerrainWalk walk = nav_grid_walk(grid, free_cm, cell_middle(free_cm));
    if (!walk.grounded)
        walk = nav_grid_walk(grid, free_cm, free_cm);
    return walk.grounded && lengths_are_valid(walk.end_cm) ? node_for(grid, walk.end_cm)
                                                           : NAV_NODE_NONE;
}

int32_t nav_grid_link(NavGrid *grid, int32_t node, int direction)
{
    if (grid->nodes.items[node].links[direction] != LINK_UNTRIED)
        return grid->nodes.items[node].links[direction];
    Vec3 from_cm = grid->nodes.items[node].position_cm, middle_cm = cell_middle(from_cm);
    Vec3 step = {CELL_STEPS[direction][0], CELL_STEPS[direction][1], 0};
    TerrainWalk walk = nav_grid_walk(grid, from_cm, vec3_along(middle_cm, step, NAV_GRID_CELL_CM));
    bool is_firm = walk.grounded && !walk.on_edge && lengths_are_valid(walk.end_cm);
    int32_t next = is_firm ? node_for(grid, walk.end_cm) : NAV_NODE_NONE;
    NavNode *nodes = grid->nodes.items;
    nodes[node].links[direction] = next == node ? NAV_NODE_NONE : next;
    // A clear walk on the level is as clear the other way.
    if (is_firm && !walk.blocked && next != node && fabs(walk.end_cm.z - from_cm.z) < ARRIVAL_CM &&
        horizontal_distance(from_cm, middle_cm) < ARRIVAL_CM &&
        vec3_distance(walk.end_cm, nodes[next].position_cm) < ARRIVAL_CM)
        nodes[next].links[direction ^ 2] = node;
    return nodes[node].links[direction];
}
