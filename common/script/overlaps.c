#include "common/script/overlaps.h"

#include "common/script/api/actor.h"
#include "common/script/api/geometry.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/scripts.h"
#include "common/sim/capsule.h"
#include "common/sim/overlap.h"
#include "common/sim/world_physics.h"

// For each pair whose bounds overlap.
#define PAIR_COST 20
#define SWEPT_PAIR_COST 60
// Building the tree takes about as long as this many scans of all the actors.
#define SCANS_PER_TREE 32

typedef struct OverlapPair {
    EntityId other;
    int32_t order; // in which the script hears of it
    Overlap overlap;
    bool is_swept;   // they are fast enough to have passed through each other
    double fraction; // of the frame, when they did; 1 if they overlap at its end
} OverlapPair;

// The broad phase for one script. What it finds and costs is the same with the tree and without.
typedef struct Search {
    const World *world;
    EntityId self;
    Bounds reach;      // of its whole path
    Bounds scan_reach; // where an actor can be now whose own path meets that
    // Two actors that are both as they were built have not met, though a trigger may stand in a
    // floor.
    bool meets_only_moved;
    int64_t cost, cost_max;
    Array(OverlapPair) meetings;
} Search;

// The centre of a pawn or a character, which overlap as capsules. Otherwise NULL.
static const Vec3 *capsule_of(const World *world, EntityId entity)
{
    const Pawn *pawn = entity_pawn(world, entity);
    const Character *character = pawn ? NULL : character_find(world, entity);
    return pawn ? &pawn->state.position_cm : character ? &character->state.position_cm : NULL;
}

// They block each other, so a character overlaps a pawn or another character by touching it.
static bool character_touches(Vec3 own_cm, Vec3 other_cm, Overlap *overlap)
{
    Vec3 offset_cm = vec3_sub(other_cm, own_cm);
    double distance_cm = vec3_length(vec3_flat(offset_cm));
    *overlap = (Overlap){vec3_along(own_cm, offset_cm, 0.5),
                         greater(2 * CAPSULE_RADIUS_CM - distance_cm, 0)};
    return distance_cm <= CHARACTER_TOUCH_CM && fabs(offset_cm.z) < 2 * CAPSULE_HALF_HEIGHT_CM;
}

static bool entities_overlap(const World *world, EntityId a, EntityId b, Overlap *overlap)
{
    // Pawns have the higher numbers.
    EntityId first = MIN(a, b), second = MAX(a, b);
    const Vec3 *first_cm = capsule_of(world, first), *second_cm = capsule_of(world, second);
    const Scene *scene = &world->scene;
    if (first_cm && second_cm)
        return (entity_pawn(world, first) ? overlap_pawns : character_touches)(*first_cm,
                                                                               *second_cm, overlap);
    if (first_cm || second_cm)
        return overlap_pawn_and_actor(first_cm ? *first_cm : *second_cm,
                                      scene_actor(scene, first_cm ? second : first), overlap);
    return overlap_actors(scene_actor(scene, first), scene_actor(scene, second), overlap);
}

static Bounds entity_bounds(const World *world, EntityId entity)
{
    const Vec3 *centre_cm = capsule_of(world, entity);
    if (!centre_cm)
        return scene_actor(&world->scene, entity)->bounds;
    const double touch_cm = CHARACTER_TOUCH_CM - CAPSULE_RADIUS_CM;
    return entity_pawn(world, entity)
               ? overlap_pawn_bounds(*centre_cm)
               : bounds_around(*centre_cm, (Vec3){touch_cm, touch_cm, CAPSULE_HALF_HEIGHT_CM});
}

// The straight move that has brought it to where it is in this frame. A teleport is no part of it.
static Vec3 entity_move(const World *world, EntityId entity)
{
    if (!rule_overlaps_are_swept(world->sim_version))
        return (Vec3){0, 0, 0};
    const Pawn *pawn = entity_pawn(world, entity);
    if (pawn && pawn->present && pawn->cut_frame != world->frame)
        return vec3_sub(pawn->state.position_cm, pawn->move_start_cm);
    const MovedActor *moved = pawn ? NULL : world_find_moved(world, entity);
    if (!moved || moved->frame != world->frame)
        return (Vec3){0, 0, 0};
    return vec3_sub(scene_actor(&world->scene, entity)->pose.location_cm, moved->path_start_cm);
}

static Bounds path_bounds(const World *world, EntityId entity)
{
    Bounds now = entity_bounds(world, entity);
    Vec3 move_cm = entity_move(world, entity);
    return (Bounds){vec3_min(now.min, vec3_sub(now.min, move_cm)),
                    vec3_max(now.max, vec3_sub(now.max, move_cm))};
}

static void refit(ActorTree *tree, const World *world, ActorId id)
{
    if (tree->leaves.count > 0)
        actor_tree_refit(tree, &world->scene, id, path_bounds(world, id));
}

void overlaps_notice_move(ScriptHost *host, ActorId id)
{
    const World *world = host->world;
    refit(&host->actor_tree, world, id);
    Vec3 move_cm = vec3_sub(scene_actor(&world->scene, id)->pose.location_cm,
                            world_find_moved(world, id)->path_start_cm);
    host->longest_move_cm = vec3_max(host->longest_move_cm, vec3_abs(move_cm));
}

static double half_thickness_cm(const World *world, EntityId entity)
{
    if (capsule_of(world, entity))
        return CAPSULE_RADIUS_CM;
    const Actor *actor = scene_actor(&world->scene, entity);
    Vec3 half = vec3_abs(vec3_mul(bounds_half_size(actor->mesh->nodes[0].bounds), actor->stretch));
    return lesser(lesser(half.x, half.y), half.z);
}

static bool blocks_pawns(const World *world, ActorId id)
{
    return scene_actor(&world->scene, id)->flags & ACTOR_BLOCKS_PAWNS;
}

// A pawn never passes through another, or through what blocks it, though a straight line from its
// start may cut a corner.
static bool needs_sweep(const World *world, EntityId first, EntityId second)
{
    if (capsule_of(world, first) ? capsule_of(world, second) || blocks_pawns(world, second)
                                 : capsule_of(world, second) && blocks_pawns(world, first))
        return false;
    return vec3_distance(entity_move(world, first), entity_move(world, second)) >
           half_thickness_cm(world, first) + half_thickness_cm(world, second);
}

static bool passed_through(const World *world, EntityId self, OverlapPair *pair)
{
    EntityId first = MIN(self, pair->other), second = MAX(self, pair->other);
    if (capsule_of(world, first)) {
        second = first;
        first = MAX(self, pair->other);
    }
    const Actor *actor = scene_actor(&world->scene, first);
    const Vec3 *centre_cm = capsule_of(world, second);
    Vec3 first_move_cm = entity_move(world, first), second_move_cm = entity_move(world, second);
    if (centre_cm)
        return overlap_pawn_swept(*centre_cm, second_move_cm, actor, first_move_cm, &pair->overlap,
                                  &pair->fraction);
    return overlap_actors_swept(actor, first_move_cm, scene_actor(&world->scene, second),
                                second_move_cm, &pair->overlap, &pair->fraction);
}

// Such a pair only touches, though a soft contact sinks in a little and the box around a round
// body reaches farther. If one is a pawn, it is `second`.
static bool physics_keeps_apart(const World *world, EntityId first, EntityId second)
{
    if (character_find(world, first))
        return world_has_body(world, second) && blocks_pawns(world, second);
    if (world_has_body(world, first))
        return capsule_of(world, second)
                   ? blocks_pawns(world, first)
                   : world_has_body(world, second) || blocks_pawns(world, second);
    return world_has_body(world, second) && blocks_pawns(world, first);
}

// Returns false once the search has cost too much.
static bool add_candidate(Search *search, EntityId other, int32_t order)
{
    const World *world = search->world;
    if (other == search->self || !entity_is_in_play(world, other))
        return true;
    Bounds path = path_bounds(world, other);
    if (!bounds_overlap(&search->reach, &path))
        return true;
    EntityId first = MIN(other, search->self), second = MAX(other, search->self);
    if (physics_keeps_apart(world, first, second))
        return true;
    bool is_swept = needs_sweep(world, first, second);
    array_push(&search->meetings, (OverlapPair){other, order, .is_swept = is_swept, 1});
    search->cost += is_swept ? SWEPT_PAIR_COST : PAIR_COST;
    const Vec3 *first_cm = capsule_of(world, first), *second_cm = capsule_of(world, second);
    if (!first_cm != !second_cm) {
        EntityId walker = first_cm ? first : second, actor = first_cm ? second : first;
        Vec3 move_cm = vec3_sub(entity_move(world, walker), entity_move(world, actor));
        search->cost += overlap_count_triangles(first_cm ? *first_cm : *second_cm,
                                                is_swept ? move_cm : (Vec3){0, 0, 0},
                                                scene_actor(&world->scene, actor));
    }
    return search->cost <= search->cost_max;
}

static bool add_actor(void *object, ActorId id)
{
    Search *search = object;
    if (!search->meets_only_moved)
        return add_candidate(search, id, id);
    const MovedActor *moved = world_find_moved(search->world, id);
    return !moved ||
           add_candidate(search, id, (int32_t)(moved - search->world->moved_actors.items));
}

static bool add_actor_if_near(Search *search, const Actor *actor)
{
    // A character's capsule may be larger than its mesh.
    bool is_near =
        bounds_overlap(&search->scan_reach, &actor->bounds) || (actor->flags & ACTOR_CHARACTER);
    return !is_near || add_actor(search, actor->id);
}

static size_t count_to_scan(const Search *search)
{
    const World *world = search->world;
    return search->meets_only_moved ? world->moved_actors.count : world->scene.actors.count;
}

// Scans until the scans of this frame add up to the price of a tree.
static void find_actors(Search *search, ActorTree *tree, size_t *scanned)
{
    const World *world = search->world;
    size_t actor_count = world->scene.actors.count;
    if (*scanned > SCANS_PER_TREE * actor_count) {
        actor_tree_build(tree, &world->scene);
        array_for_each (moved, &world->moved_actors)
            if (moved->frame == world->frame)
                refit(tree, world, moved->id);
        array_for_each (character, &world->characters.list)
            refit(tree, world, character->actor);
        *scanned = 0;
    }
    size_t first = tree->actors.count; // the rest have been spawned since it was built
    if (first == 0 && search->meets_only_moved) {
        *scanned += world->moved_actors.count;
        array_for_each (moved, &world->moved_actors)
            if (!add_actor_if_near(search, scene_actor(&world->scene, moved->id)))
                return;
        return;
    }
    actor_tree_query(tree, &search->reach, add_actor, search);
    *scanned += actor_count - first;
    for (size_t slot = first; slot < actor_count && search->cost <= search->cost_max; slot++)
        add_actor_if_near(search, &world->scene.actors.items[slot]);
}

static void find_pawns(Search *search)
{
    array_for_each (pawn, &search->world->pawns)
        add_candidate(search, entity_of_pawn(pawn->id), pawn->id - WORLD_PAWNS_MAX);
}

static int compare_pairs(const void *a, const void *b)
{
    const OverlapPair *first = a, *second = b;
    if (first->fraction != second->fraction)
        return first->fraction < second->fraction ? -1 : 1;
    return first->order - second->order;
}

// The narrow phase.
static void keep_overlapping(Search *search)
{
    size_t kept = 0;
    array_for_each (meeting, &search->meetings)
        if (entities_overlap(search->world, search->self, meeting->other, &meeting->overlap) ||
            (meeting->is_swept && passed_through(search->world, search->self, meeting)))
            search->meetings.items[kept++] = *meeting;
    search->meetings.count = kept;
    if (kept > 1)
        qsort(search->meetings.items, kept, sizeof(OverlapPair), compare_pairs);
}

static int64_t cost_in_version_1(const Search *search, const Script *script)
{
    size_t count = search->meetings.count;
    size_t comparisons =
        search->world->pawns.count + count_to_scan(search) + count * script->overlaps.count;
    return (int64_t)(comparisons / 4 + count * PAIR_COST);
}

static bool was_overlapping(const Script *script, EntityId other)
{
    return script->overlaps.count > 0 &&
           bsearch(&other, script->overlaps.items, script->overlaps.count, sizeof other,
                   entity_compare);
}

static void remember(Script *script, const Search *search)
{
    script->overlaps.count = 0;
    array_for_each (meeting, &search->meetings)
        if (meeting->fraction == 1)
            array_push(&script->overlaps, meeting->other);
    if (script->overlaps.count > 1)
        qsort(script->overlaps.items, script->overlaps.count, sizeof(EntityId), entity_compare);
}

static void announce(ScriptHost *host, Script *script, const OverlapPair *meeting)
{
    if (entity_is_gone(host->world, meeting->other) ||
        !script_push_callback(host, script, "OnOverlap"))
        return;
    entity_push_component(host->lua, script->owner);
    entity_push(host->lua, meeting->other);
    entity_push_component(host->lua, meeting->other);
    vector_push(host->lua, meeting->overlap.point_cm);
    lua_pushnumber(host->lua, meeting->overlap.depth_cm);
    budget_attribute_call(script, WORK_OVERLAPS);
    script_call(host->lua, script, 5, 0);
}

static void report_to(ScriptHost *host, Script *script, size_t *scanned)
{
    const World *world = host->world;
    EntityId self = script->owner;
    bool is_charged_first = rule_engine_work_is_charged(world->sim_version);
    Bounds reach = path_bounds(world, self);
    Vec3 margin_cm = host->longest_move_cm;
    Search search = {world,
                     self,
                     reach,
                     {vec3_sub(reach.min, margin_cm), vec3_add(reach.max, margin_cm)},
                     !entity_pawn(world, self) && !world_find_moved(world, self),
                     .cost_max = is_charged_first ? budget_for_search(host) : INT64_MAX};
    find_pawns(&search);
    find_actors(&search, &host->actor_tree, scanned);
    if (is_charged_first)
        budget_spend_on_search(host, script, search.cost);
    if (script_is_live(script)) {
        keep_overlapping(&search);
        if (!is_charged_first)
            budget_spend(host, script, cost_in_version_1(&search, script));
        array_for_each (meeting, &search.meetings)
            if (script_is_live(script) && !was_overlapping(script, meeting->other))
                announce(host, script, meeting);
        remember(script, &search);
    }
    array_free(&search.meetings);
}

void overlaps_report(ScriptHost *host)
{
    size_t scanned = 0;
    for (size_t i = 0; i < host->scripts.count; i++) {
        Script *script = host->scripts.items[i];
        if (script->owner != ENTITY_NONE && entity_is_in_play(host->world, script->owner) &&
            script_push_callback(host, script, "OnOverlap")) {
            lua_pop(host->lua, 1);
            report_to(host, script, &scanned);
        }
    }
    actor_tree_clear(&host->actor_tree);
    host->longest_move_cm = (Vec3){0, 0, 0};
}
