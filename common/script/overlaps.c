#include "common/script/overlaps.h"

#include "common/script/api/actor.h"
#include "common/script/api/geometry.h"
#include "common/script/budget.h"
#include "common/script/scripts.h"
#include "common/sim/overlap.h"

#define CANDIDATES_PER_INSTRUCTION 4
#define OVERLAP_COST 20

typedef struct Meeting {
    EntityId other;
    Overlap overlap;
} Meeting;

typedef struct Search {
    const World *world;
    EntityId self;
    int64_t candidate_count;
    Array(Meeting) meetings;
} Search;

static bool entities_overlap(const World *world, EntityId a, EntityId b, Overlap *overlap)
{
    // Pawns have the higher numbers.
    EntityId first = MIN(a, b), second = MAX(a, b);
    const Pawn *pawn = entity_pawn(world, second), *other_pawn = entity_pawn(world, first);
    const Actor *actors = world->scene.actors.items;
    if (other_pawn)
        return overlap_pawns(other_pawn->state.position_cm, pawn->state.position_cm, overlap);
    if (pawn)
        return overlap_pawn_and_actor(pawn->state.position_cm, &actors[first], overlap);
    return overlap_actors(&actors[first], &actors[second], overlap);
}

static void consider(Search *search, EntityId other)
{
    Meeting meeting = {other};
    search->candidate_count++;
    if (other != search->self && entity_is_in_play(search->world, other) &&
        entities_overlap(search->world, search->self, other, &meeting.overlap))
        array_push(&search->meetings, meeting);
}

// Two actors that are both as they were built have not met, though a trigger may stand in a floor.
static void find_meetings(Search *search)
{
    const World *world = search->world;
    array_for_each (pawn, &world->pawns)
        consider(search, entity_of_pawn(pawn->id));
    if (entity_pawn(world, search->self) || world_find_moved(world, search->self))
        for (size_t id = 0; id < world->scene.actors.count; id++)
            consider(search, (EntityId)id);
    else
        array_for_each (moved, &world->moved_actors)
            consider(search, moved->id);
}

static bool contains(const Entities *entities, EntityId wanted)
{
    array_for_each (entity, entities)
        if (*entity == wanted)
            return true;
    return false;
}

static void announce(ScriptHost *host, Script *script, const Meeting *meeting)
{
    if (entity_is_gone(host->world, meeting->other) ||
        !script_push_callback(host, script, "OnOverlap"))
        return;
    entity_push_component(host->lua, script->owner);
    entity_push(host->lua, meeting->other);
    entity_push_component(host->lua, meeting->other);
    vector_push(host->lua, meeting->overlap.point_cm);
    lua_pushnumber(host->lua, meeting->overlap.depth_cm);
    script_call(host->lua, script, 5, 0);
}

static void report_to(ScriptHost *host, Script *script)
{
    Search search = {host->world, script->owner};
    find_meetings(&search);
    int64_t count = (int64_t)search.meetings.count;
    int64_t comparisons = search.candidate_count + count * (int64_t)script->overlaps.count;
    budget_spend(host, script, comparisons / CANDIDATES_PER_INSTRUCTION + count * OVERLAP_COST);

    array_for_each (meeting, &search.meetings)
        if (script_is_live(script) && !contains(&script->overlaps, meeting->other))
            announce(host, script, meeting);
    script->overlaps.count = 0;
    array_for_each (meeting, &search.meetings)
        array_push(&script->overlaps, meeting->other);
    array_free(&search.meetings);
}

void overlaps_report(ScriptHost *host)
{
    for (size_t i = 0; i < host->scripts.count; i++) {
        Script *script = host->scripts.items[i];
        if (script->owner != ENTITY_NONE && entity_is_in_play(host->world, script->owner) &&
            script_push_callback(host, script, "OnOverlap")) {
            lua_pop(host->lua, 1);
            report_to(host, script);
        }
    }
}
