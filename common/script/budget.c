#include "common/script/budget.h"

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
    }
    host->current = script;
    return (Turn){script, outer, sandbox_budget_left(host->sandbox)};
}

bool turn_takes_blame(ScriptHost *host, const Turn *turn)
{
    Budget *budget = &host->budget;
    if (!sandbox_is_exhausted(host->sandbox))
        return true;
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
