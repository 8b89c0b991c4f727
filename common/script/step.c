#include "common/script/step.h"

#include "common/script/api/actor.h"
#include "common/script/api/character.h"
#include "common/script/api/coroutines.h"
#include "common/script/api/game_mode.h"
#include "common/script/api/geometry.h"
#include "common/script/api/pawn.h"
#include "common/script/api/shot.h"
#include "common/script/api/world.h"
#include "common/script/contacts.h"
#include "common/script/overlaps.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/script_events.h"
#include "common/script/runtime/scripts.h"

static void tick_scripts(ScriptHost *host)
{
    for (size_t i = 0; i < host->scripts.count; i++) {
        Script *script = host->scripts.items[i];
        if (!entity_is_waiting(host->world, script->owner) &&
            script_push_callback(host, script, "Tick")) {
            lua_pushnumber(host->lua, 1.0 / FRAMES_PER_SECOND);
            script_call(host->lua, script, 1, 0);
        }
    }
}

static void begin_frame(void *object, World *world)
{
    ScriptHost *host = object;
    script_events_repeat_failure(host);
    if (host->lua) {
        budget_renew(host, SANDBOX_FRAME_BUDGET);
        entities_announce_moves(host->lua);
        tick_scripts(host);
        coroutines_wake(host);
        scripts_apply_pending(host);
    }
    array_for_each (pawn, &world->pawns)
        pawn_apply_requests(host, pawn);
    host->path_reserve_used = MAX(host->path_reserve_used - PATH_RESERVE_WORK_PER_FRAME, 0);
    crowd_steer(&host->crowd, world);
}

static void report_shot(void *object, const Shot *shot)
{
    ScriptHost *host = object;
    EntityId struck = shot_struck(shot);
    for (size_t i = 0; struck != ENTITY_NONE && i < host->scripts.count; i++) {
        Script *script = host->scripts.items[i];
        if (script->owner == struck && script_push_callback(host, script, "OnHit")) {
            entity_push(host->lua, entity_of_pawn(shot->shooter->id));
            vector_push(host->lua, shot->hit.point_cm);
            shot_push(host->lua, shot);
            script_call(host->lua, script, 3, 0);
        }
    }
    const World *world = host->world;
    if (host->lua && shot == &world->shots.items[world->shots.count - 1])
        shots_broadcast(host->lua);
}

static void finish_frame(void *object, World *world)
{
    ScriptHost *host = object;
    if (world->physics)
        contacts_record(host);
    if (!host->lua)
        return;
    array_for_each (pawn, &world->pawns)
        pawn_notice_move(host, pawn);
    entities_announce_moves(host->lua);
    contacts_report(host);
    overlaps_report(host);
    characters_announce(host);
    scripts_apply_pending(host);
    host_close_if_idle(host);
}

// Called with CheckEnd, a pawn and the Ending to fill in, so that a wrong answer is an error of
// that script's.
static int run_check_end(lua_State *lua)
{
    lua_pushvalue(lua, 1);
    lua_pushvalue(lua, 2);
    lua_call(lua, 1, 2);
    if (lua_toboolean(lua, 4)) {
        // It has returned, so the nearest line to name is that of its definition.
        lua_Debug rule;
        lua_pushvalue(lua, 1);
        const char *what = "CheckEnd's result";
        if (lua_isfunction(lua, -1) && lua_getinfo(lua, ">S", &rule) && rule.linedefined > 0)
            what = lua_pushfstring(lua, "%s:%d: %s", rule.source + 1, rule.linedefined, what);
        *(Ending *)lua_touserdata(lua, 3) = ending_read(lua, 4, what);
    }
    return 0;
}

static void call_scenario_check_end(ScriptHost *host, const Pawn *pawn, Ending *ending)
{
    // The scenario's script is the first, until it ends.
    Script *scenario = host->scripts.count ? host->scripts.items[0] : NULL;
    if (!scenario || !script_push_callback(host, scenario, "CheckEnd"))
        return;
    lua_pushcfunction(host->lua, run_check_end);
    lua_insert(host->lua, -2);
    entity_push(host->lua, entity_of_pawn(pawn->id));
    lua_pushlightuserdata(host->lua, ending);
    if (!script_call(host->lua, scenario, 3, 0))
        *ending = (Ending){END_NONE};
}

static void check_pawn_end(void *object, EndQuery *verdict)
{
    ScriptHost *host = object;
    if (host->lua)
        call_scenario_check_end(host, verdict->pawn, &verdict->ending);
    const Ending *ordered = &host->orders.items[verdict->pawn->id].ending;
    if (ordered->reason != END_NONE)
        verdict->ending = *ordered;
    if (verdict->ending.reason == END_NONE)
        world_standard_end_rule(NULL, verdict);
}

static void on_pawn_spawned(void *object, const Pawn *pawn)
{
    ScriptHost *host = object;
    EntityId entity = entity_of_pawn(pawn->id);
    array_push(&host->orders, (PawnRequests){.announced_pose = entity_pose(host->world, entity)});
    if (!host->lua)
        return;
    budget_renew(host, SANDBOX_FRAME_BUDGET);
    array_for_each (file, &host->pawn_scripts)
        script_attach(host, *file, entity);
    entity_push(host->lua, entity);
    world_object_broadcast(host->lua, WORLD_ON_PAWN_SPAWNED, 1);
    scripts_apply_pending(host);
}

static void on_pawn_ended(void *object, const Pawn *ended)
{
    ScriptHost *host = object;
    if (host->lua) {
        entity_push(host->lua, entity_of_pawn(ended->id));
        lua_pushstring(host->lua, ending_name(&ended->ending));
        world_object_broadcast(host->lua, WORLD_ON_PAWN_ENDED, 2);
        host->has_pending_scripts = true;
        scripts_apply_pending(host);
    }
    array_for_each (pawn, &host->world->pawns)
        if (pawn->end_reason == END_NONE)
            return;
    scripts_end_all(host);
}

// A script that moves an actor announces it at once. This cannot, as it does not know which
// coroutine is running.
static void notice_move(void *object, const ActorMove *move)
{
    ScriptHost *host = object;
    overlaps_notice_move(host, move->actor);
    if (host->lua && entity_is_in_play(move->world, move->actor))
        array_push(&host->moved, move->actor);
}

static void notice_change(void *object, const ActorMove *change)
{
    ScriptHost *host = object;
    host->has_pending_scripts |= entity_is_gone(change->world, change->actor);
}

static void release_actor(void *object, const ActorMove *removal)
{
    ScriptHost *host = object;
    if (host->lua)
        entity_release(host->lua, scene_actor(&removal->world->scene, removal->actor));
}

void step_listen(ScriptHost *host)
{
    World *world = host->world;
    tick_delegate_add(&world->on_tick, begin_frame, host);
    shot_delegate_add(&world->on_shot, report_shot, host);
    tick_delegate_add(&world->on_pawns_moved, finish_frame, host);
    pawn_delegate_add(&world->on_pawn_spawned, on_pawn_spawned, host);
    pawn_delegate_add(&world->on_pawn_ended, on_pawn_ended, host);
    actor_move_delegate_add(&world->on_actor_moved, notice_move, host);
    actor_move_delegate_add(&world->on_actor_changed, notice_change, host);
    actor_move_delegate_add(&world->on_actor_removed, release_actor, host);
    end_rule_delegate_bind(&world->end_rule, check_pawn_end, host);
}

void step_stop_listening(ScriptHost *host)
{
    World *world = host->world;
    tick_delegate_remove_all(&world->on_tick, host);
    shot_delegate_remove_all(&world->on_shot, host);
    tick_delegate_remove_all(&world->on_pawns_moved, host);
    pawn_delegate_remove_all(&world->on_pawn_spawned, host);
    pawn_delegate_remove_all(&world->on_pawn_ended, host);
    actor_move_delegate_remove_all(&world->on_actor_moved, host);
    actor_move_delegate_remove_all(&world->on_actor_changed, host);
    actor_move_delegate_remove_all(&world->on_actor_removed, host);
    end_rule_delegate_bind(&world->end_rule, world_standard_end_rule, NULL);
}
