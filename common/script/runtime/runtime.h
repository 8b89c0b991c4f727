// The state of a script host. Nothing outside common/script and its tests includes it.
#pragma once

#include "common/asset/request.h"
#include "common/base/map.h"
#include "common/nav/crowd.h"
#include "common/scene/actor_tree.h"
#include "common/script/runtime/declarations.h"
#include "common/script/runtime/event_names.h"
#include "common/script/sandbox/sandbox.h"
#include "common/sim/world_physics.h"

// What a script calls an actor: an ActorId, or a pawn, whose numbers come after those.
typedef int32_t EntityId;
#define ENTITY_NONE (-1)
#define ENTITY_FIRST_PAWN PAWN_FIRST_CONTACT_ID
typedef Array(EntityId) Entities;

// One request to the supply, and its answer.
typedef struct File {
    AssetRequest request;
    const Asset *asset; // NULL if it could not be read
    char *failure;      // and then why
} File;
typedef Array(File *) Files;

typedef enum ScriptState {
    SCRIPT_ATTACHED, // its file has yet to run
    SCRIPT_LOADED,   // it waits for BeginPlay, unless it is a module
    SCRIPT_PLAYING,
    SCRIPT_STOPPED, // by a failure, until a reload replaces it
    SCRIPT_ENDED,
} ScriptState;

// What the engine does for a script, and charges to its budget.
typedef enum Work {
    WORK_OVERLAPS,
    WORK_RAYS,
    WORK_SPAWNS,
    WORK_LOOKUPS,
    WORK_PUSHES,
    WORK_CONTACTS,
    WORK_PATHS,
    WORK_KINDS,
} Work;

// One run of one version of a file, with globals of its own. Once it has ended, its memory is
// reused for another.
typedef struct Script {
    File *file;
    EntityId owner; // ENTITY_NONE for the scenario and for modules
    ScriptState state;
    bool is_module;
    int globals, module_value; // in the Lua registry, or LUA_NOREF
    Files required;            // directly or not
    Entities overlaps;         // as of the latest step, sorted
    bool has_listeners;
    int64_t spent;                // of this frame's budget
    int64_t spent_on[WORK_KINDS]; // so that a message can name the cause

    // During a reload.
    bool is_outdated;
    struct Script *successor;

    int64_t generation; // how often its memory has been reused
} Script;
typedef Array(Script *) Scripts;

// What listeners and coroutines hold, since they may outlast their script.
typedef struct ScriptRef {
    Script *script;
    int64_t generation;
} ScriptRef;

typedef struct Coroutine {
    ScriptRef owner; // its script is NULL once it is over
    int64_t id;
    int thread, condition; // in the Lua registry; the condition may be LUA_NOREF
    int64_t wake_frame;
} Coroutine;

// What scripts have asked of a pawn, kept until the step reaches the phase that can grant it.
typedef struct PawnRequests {
    double axes[4]; // in the order of an Action's
    bool jump;
    double reward;
    Ending ending;
    Pose announced_pose; // to OnTransformChanged
    Vec3 movement;       // from AddMovementInput, in the world's axes
} PawnRequests;

typedef struct Budget {
    int64_t total, spent; // by all the scripts together
    int64_t for_each_call;
    int overruns;
    bool is_overrun_attributed; // a script has been stopped for the present call's overrun
    char caller_location[ASSET_PATH_SIZE]; // "file:line: " that called the slice which overran
} Budget;

// How many more events of one kind may be made. It refills with the frames.
typedef struct EventLimit {
    int64_t used;
    int32_t frame;
} EventLimit;

// A member that owns memory, other than `params`, needs its lines in host_state.c.
typedef struct ScriptHost {
    World *world;
    AssetSupply supply;
    int64_t seed;
    Array(char *) params; // each key, then its value
    ParamDeclarations declarations;
    Files files; // the scenario's is first
    Files pawn_scripts;

    // Every File and Script that has been allocated, in order. Lua points to them, so they keep
    // their addresses when a saved state is restored. Those past the ones in use are zeroed.
    Files file_memory;
    Scripts script_memory;
    size_t scripts_used;
    bool is_savable;

    Sandbox *sandbox; // NULL, like `lua`, while there is nothing to run
    lua_State *lua;
    Scripts scripts, ended_scripts;
    Script *current; // on whose behalf Lua is running
    Budget budget;
    Array(Coroutine) coroutines;
    int64_t coroutines_started;
    Array(PawnRequests) orders; // by PawnId
    Entities moved;             // and not yet announced to scripts
    ActorTree actor_tree;       // empty except while many scripts are told of their overlaps
    Vec3 longest_move_cm;       // along each axis, of any actor since overlaps were last reported
    Map class_names;            // by their numbers; it owns them
    Crowd crowd;
    NavPath path; // scratch, which a Lua error cannot leak
    int64_t path_reserve_used;
    EventLimit lines, events;
    char *failure;         // the data of the first failure's event since a reload, or NULL
    int32_t failure_frame; // in which that event is delivered

    bool is_building;
    bool has_pending_scripts; // a script may be due to load, begin or end
    bool is_dropping_lines;
    bool has_data; // scripts have used a Data table, which a reloaded script must find again
    bool is_over;
    bool is_paused, is_game_ended; // by GameMode's methods
    int64_t build_instructions;

    // The parts of the Lua API that the runtime uses. That folder is the layer above.
    const luaL_Reg *globals;
    int (*push_entity)(lua_State *lua, EntityId entity);
} ScriptHost;

static inline ScriptHost *host_of(lua_State *lua)
{
    return sandbox_owner(lua);
}

static inline EntityId entity_of_pawn(PawnId pawn)
{
    return ENTITY_FIRST_PAWN + pawn;
}

// For qsort and bsearch.
static inline int entity_compare(const void *a, const void *b)
{
    return *(const EntityId *)a - *(const EntityId *)b;
}

// Returns NULL if the entity is an actor.
static inline const Pawn *entity_pawn(const World *world, EntityId entity)
{
    return entity >= ENTITY_FIRST_PAWN ? &world->pawns.items[entity - ENTITY_FIRST_PAWN] : NULL;
}

// Whether it has been destroyed, or its episode has ended.
static inline bool entity_is_gone(const World *world, EntityId entity)
{
    if (entity >= ENTITY_FIRST_PAWN)
        return entity_pawn(world, entity)->end_reason != END_NONE;
    if (entity == ENTITY_NONE)
        return false;
    const Actor *actor = scene_actor(&world->scene, entity);
    return !actor || (actor->flags & ACTOR_DESTROYED);
}

// A pawn that has yet to enter its shared world. Its scripts have begun, and then stand still.
static inline bool entity_is_waiting(const World *world, EntityId entity)
{
    return entity >= ENTITY_FIRST_PAWN && entity_pawn(world, entity)->is_waiting;
}

// Whether scripts can come across it. They know a pawn, but never the actor that is its body.
static inline bool entity_is_in_play(const World *world, EntityId entity)
{
    if (entity >= ENTITY_FIRST_PAWN)
        return !entity_is_waiting(world, entity) && !entity_is_gone(world, entity);
    const Actor *actor = scene_actor(&world->scene, entity);
    return actor && !(actor->flags & (ACTOR_PAWN | ACTOR_EFFECT | ACTOR_DESTROYED));
}

// Like luaL_error, for the compiler's benefit known not to return.
#define script_raise(lua, ...) (luaL_error(lua, __VA_ARGS__), __builtin_unreachable())
