#include "common/script/budget.h"

#include "common/base/text.h"
#include "common/script/scripts.h"

// The sandbox counts in steps of about 100, so by its count a short call is free.
#define CALL_COST 50
#define CALL_BUDGET_MIN 3000

void budget_renew(ScriptHost *host, int64_t total)
{
    host->budget = (Budget){.total = total, .for_each_call = SANDBOX_FRAME_BUDGET};
    array_for_each (script, &host->scripts)
        (*script)->spent = 0;
}

// A thousand actors may share one endless loop, and must not cost a whole budget each.
static void tighten(Budget *budget)
{
    budget->for_each_call = MAX(budget->for_each_call / 2, CALL_BUDGET_MIN);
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
        if (heaviest->spent > 0 && script_is_live(heaviest)) {
            script_stop(host, heaviest,
                        "the world's scripts together ran too long in one frame, and this one ran "
                        "longest. Spread its work over frames with a coroutine");
            tighten(budget);
        }
        heaviest->spent = 0;
    }
}

Turn turn_begin(ScriptHost *host, Script *script)
{
    Script *outer = host->current;
    if (!outer) {
        sandbox_set_budget(host->sandbox, host->budget.for_each_call);
        host->budget.is_blamed = false;
        host->budget.caller_place[0] = '\0';
    }
    host->current = script;
    return (Turn){script, outer, sandbox_budget_left(host->sandbox)};
}

// An overrun fails every turn that is under way, and the sandbox gives each the innermost's place.
static void place_overrun(lua_State *lua, Budget *budget, Error *error)
{
    const char *cause = strstr(error->message, ": ");
    if (budget->caller_place[0] && cause)
        error_set(error, error->kind, "%s%s", budget->caller_place, cause + 2);
    lua_Debug caller;
    if (lua_getstack(lua, 1, &caller) && lua_getinfo(lua, "Sl", &caller) && caller.currentline > 0)
        TEXT_FORMAT(budget->caller_place, "%s:%d: ", caller.source + 1, caller.currentline);
}

bool turn_takes_blame(lua_State *lua, const Turn *turn, Error *error)
{
    Budget *budget = &host_of(lua)->budget;
    if (!sandbox_is_exhausted(host_of(lua)->sandbox))
        return true;
    place_overrun(lua, budget, error);
    if (budget->is_blamed || (turn->outer && turn->left_at_start < budget->for_each_call / 2))
        return false;
    budget->is_blamed = true;
    return true;
}

int64_t turn_end(ScriptHost *host, const Turn *turn)
{
    host->current = turn->outer;
    if (turn->outer)
        return 0;
    if (!sandbox_is_exhausted(host->sandbox))
        return CALL_COST + turn->left_at_start - sandbox_budget_left(host->sandbox);
    // The overrun has been paid for with a script, and the others keep their share.
    tighten(&host->budget);
    return 0;
}
