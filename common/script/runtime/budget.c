#include "common/script/runtime/budget.h"

#include "common/base/text.h"
#include "common/script/runtime/scripts.h"
#include "common/sim/overlap.h"
#include "common/sim/world_physics.h"

// The sandbox counts in steps of about 100, so by its count a short call is free.
#define CALL_COST 50
#define CALL_BUDGET_MIN 3000
#define SEARCH_BUDGET_MIN 400

// A push sweeps the pawn through the scene, and tests each solid that is near it.
#define PUSH_COST 100
#define PUSH_ACTORS_PER_INSTRUCTION 8
#define PUSH_COST_PER_NEAR_SOLID 20

static const char *const WORK_CAUSES[WORK_KINDS] = {
    [WORK_OVERLAPS] = "testing which actors overlap its own. Spread the actors out, or remove "
                      "OnOverlap from those that do not need it",
    [WORK_CONTACTS] = "calls of OnContact. Remove it from the actors that do not need it",
    [WORK_PATHS] =
        "FindPath. Find fewer or shorter paths, or let MoveTo spread the search over frames",
    [WORK_RAYS] = "ray casts. Cast fewer or shorter rays",
    [WORK_SPAWNS] = "spawning actors. Spawn fewer at a time",
    [WORK_LOOKUPS] = "FindActor, GetActors or GetPawns. Call them once, and keep the result",
    [WORK_PUSHES] = "solid actors that push a pawn. Move fewer of them against it, or give them "
                    "Solid = false",
};

static void forget_spending(Script *script)
{
    script->spent = 0;
    memset(script->spent_on, 0, sizeof script->spent_on);
}

void budget_renew(ScriptHost *host, int64_t total)
{
    host->budget = (Budget){.total = total, .for_each_call = SANDBOX_FRAME_BUDGET};
    array_for_each (script, &host->scripts)
        forget_spending(*script);
}

// A thousand actors may share one endless loop, and must not cost a whole budget each.
static void tighten(Budget *budget)
{
    budget->for_each_call = MAX(budget->for_each_call / 2, CALL_BUDGET_MIN);
    budget->overruns++;
}

// Returns NULL unless one kind of the engine's work makes up half of what the script has spent.
static const char *find_cause(const ScriptHost *host, const Script *script, int64_t spent)
{
    for (Work work = 0; work < WORK_KINDS; work++)
        if (rule_engine_work_is_charged(host->world->sim_version) &&
            2 * script->spent_on[work] >= spent)
            return WORK_CAUSES[work];
    return NULL;
}

// `cause` may be NULL.
static void stop_for_overrun(ScriptHost *host, Script *script, const char *cause)
{
    char message[ERROR_MESSAGE_MAX];
    TEXT_FORMAT(message,
                "the world's scripts together ran too long in one frame, and this one %s%s",
                cause ? "spent most of its time on " : "ran longest. ",
                cause ? cause : "Spread its work over frames with a coroutine");
    script_stop(host, script, message);
    tighten(&host->budget);
}

static Script *heaviest_script(const ScriptHost *host)
{
    Script *heaviest = NULL;
    array_for_each (script, &host->scripts)
        if (!heaviest || (*script)->spent >= heaviest->spent)
            heaviest = *script;
    return heaviest;
}

void budget_spend(ScriptHost *host, Script *script, int64_t instructions)
{
    Budget *budget = &host->budget;
    script->spent += instructions;
    budget->spent += instructions;
    while (budget->spent > budget->total) {
        Script *heaviest = heaviest_script(host);
        // Scripts that have ended and been swept away may account for the rest.
        budget->spent -= heaviest->spent ? heaviest->spent : budget->spent;
        if (heaviest->spent > 0 && script_is_live(heaviest))
            stop_for_overrun(host, heaviest, find_cause(host, heaviest, heaviest->spent));
        forget_spending(heaviest);
    }
}

void budget_charge(lua_State *lua, Work work, int64_t instructions)
{
    Script *script = host_of(lua)->current;
    if (script)
        script->spent_on[work] += instructions;
    sandbox_charge(lua, instructions);
}

static int64_t count_solids(const Scene *scene, const Bounds *reach)
{
    int64_t count = 0;
    for (BroadPhaseWalk walk = scene_walk(scene, reach); broad_phase_walk_next(&walk);) {
        const Actor *actor = &scene->actors.items[walk.slot];
        count += bounds_overlap(reach, &actor->bounds) && (actor->flags & ACTOR_BLOCKS_PAWNS);
    }
    return count;
}

void budget_charge_for_waking(lua_State *lua, Work work)
{
    const World *world = host_of(lua)->world;
    if (world->physics)
        budget_charge(lua, work, (int64_t)world_body_count(world) / PUSH_ACTORS_PER_INSTRUCTION);
}

void budget_charge_for_pushes(lua_State *lua, Bounds swept)
{
    const World *world = host_of(lua)->world;
    if (!rule_engine_work_is_charged(world->sim_version))
        return;
    budget_charge_for_waking(lua, WORK_PUSHES);
    array_for_each (pawn, &world->pawns) {
        Bounds reach = overlap_pawn_bounds(pawn->state.position_cm);
        if (pawn->end_reason == END_NONE && bounds_overlap(&swept, &reach))
            budget_charge(lua, WORK_PUSHES,
                          PUSH_COST +
                              (int64_t)world->scene.actors.count / PUSH_ACTORS_PER_INSTRUCTION +
                              count_solids(&world->scene, &reach) * PUSH_COST_PER_NEAR_SOLID);
    }
}

int64_t budget_for_search(const ScriptHost *host)
{
    return MAX(SANDBOX_FRAME_BUDGET >> MIN(host->budget.overruns, 30), SEARCH_BUDGET_MIN);
}

void budget_spend_on_search(ScriptHost *host, Script *script, int64_t instructions)
{
    if (instructions > budget_for_search(host)) {
        stop_for_overrun(host, script, WORK_CAUSES[WORK_OVERLAPS]);
        return;
    }
    script->spent_on[WORK_OVERLAPS] += instructions;
    budget_spend(host, script, instructions);
}

void budget_attribute_call(Script *script, Work work)
{
    script->spent_on[work] += CALL_COST;
}

ScriptSlice slice_begin(ScriptHost *host, Script *script)
{
    Script *outer = host->current;
    if (!outer) {
        sandbox_set_budget(host->sandbox, host->budget.for_each_call);
        host->budget.is_overrun_attributed = false;
        host->budget.caller_location[0] = '\0';
    }
    host->current = script;
    return (ScriptSlice){script, outer, sandbox_budget_left(host->sandbox)};
}

// An overrun fails every slice that is under way, and the sandbox gives each the innermost's place.
static void locate_overrun(lua_State *lua, Budget *budget, Error *error)
{
    const char *cause = strstr(error->message, ": ");
    if (budget->caller_location[0] && cause)
        error_set(error, error->kind, "%s%s", budget->caller_location, cause + 2);
    lua_Debug caller;
    if (lua_getstack(lua, 1, &caller) && lua_getinfo(lua, "Sl", &caller) && caller.currentline > 0)
        TEXT_FORMAT(budget->caller_location, "%s:%d: ", caller.source + 1, caller.currentline);
}

// The sandbox can only name a loop as the cause.
static void name_cause(const ScriptHost *host, const ScriptSlice *slice, Error *error)
{
    const char *advice = strstr(error->message, SANDBOX_BUDGET_ADVICE);
    const char *cause =
        find_cause(host, slice->script, slice->script->spent + slice->left_at_start);
    if (advice && cause)
        error_set(error, error->kind, "%.*s, mostly on %s", (int)(advice - error->message),
                  error->message, cause);
}

bool slice_is_at_fault(lua_State *lua, const ScriptSlice *slice, Error *error)
{
    Budget *budget = &host_of(lua)->budget;
    if (!sandbox_is_exhausted(host_of(lua)->sandbox))
        return true;
    locate_overrun(lua, budget, error);
    name_cause(host_of(lua), slice, error);
    if (budget->is_overrun_attributed ||
        (slice->outer && slice->left_at_start < budget->for_each_call / 2))
        return false;
    budget->is_overrun_attributed = true;
    return true;
}

int64_t slice_end(ScriptHost *host, const ScriptSlice *slice)
{
    host->current = slice->outer;
    if (slice->outer)
        return 0;
    if (!sandbox_is_exhausted(host->sandbox))
        return CALL_COST + slice->left_at_start - sandbox_budget_left(host->sandbox);
    // The overrun has been paid for with a script, and the others keep their share.
    tighten(&host->budget);
    return 0;
}
