#include "client/cli/bot_run.h"

#include <inttypes.h>
#include <signal.h>

#include "client/util/progress.h"
#include "common/base/log.h"
#include "common/base/malloc_tuning.h"
#include "common/base/text.h"

#define BOTS_DEFAULT 64
// Bots never pause, so a server need not wait long for ones that have died.
#define SILENCE_S 5
#define COUNT_MAX INT64_C(1000000000000)

enum {
    ON_SCRIPT_ERROR_FAIL,
    ON_SCRIPT_ERROR_CONTINUE
};
static const char *const ON_SCRIPT_ERROR_NAMES[] = {"fail", "continue", NULL};

static volatile sig_atomic_t interruptions;

const Option *bot_run_table(BotRun *run)
{
    BotPlan *plan = &run->plan;
    *run = (BotRun){
        .plan = {.skill = BOT_SKILL_DEFAULT,
                 .bots = BOTS_DEFAULT,
                 .connect = {.name = "bot", .timeout_s = SILENCE_S}},
        .table =
            {
                {"--episodes", "N", "how many to record", .integer = &plan->episodes, .min = 1,
                 .max = COUNT_MAX},
                {"--frames", "N", "instead, whole episodes until they have this many frames",
                 .integer = &plan->frames, .min = 1, .max = COUNT_MAX},
                {"--seed", "S", "the first seed; S+1, S+2 and so on follow (default 0)",
                 .integer = &plan->join.seed, .max = INT64_MAX},
                {"--bot", "NAME",
                 "expert, random, navigator, explore, fighter, toppler, waypoints, or auto "
                 "(default)",
                 .choice = &run->bot, .choices = BOT_NAMES},
                {"--noise", "X", "0 to 1: hesitation, wander and aim error (default 0)",
                 .number = &plan->noise, .max = 1},
                {"--skill", "X", "0 to 1: a fighter's reactions and aim (default 0.5)",
                 .number = &plan->skill, .max = 1},
                {"--pace", "P", "lockstep (default), as fast as possible; or realtime, at 30 Hz",
                 .choice = &run->pace, .choices = PACE_NAMES},
                {"--on-script-error", "X", "fail (default), or continue without the failed script",
                 .choice = &run->on_script_error, .choices = ON_SCRIPT_ERROR_NAMES},
                {0},
            },
    };
    scenario_options_table(&run->scenario);
    match_options_table(&run->match);
    recording_options_table(&run->recording);
    return run->table;
}

bool bot_run_check(BotRun *run, const char *store, Error *error)
{
    BotPlan *plan = &run->plan;
    if (!plan->episodes == !plan->frames)
        return error_input(error, "say how much to record, with either --episodes N or --frames N");
    if (plan->join.seed > INT64_MAX - (plan->episodes + plan->frames - 1))
        return error_input(error, "the seeds would pass %" PRId64 ". Use a lower --seed",
                           INT64_MAX);
    if (!recording_options_apply(&run->recording, &run->setup, &plan->camera, error) ||
        !scenario_options_apply(&run->scenario, &run->setup, error) ||
        !match_options_apply(&run->match, &run->scenario, store, &plan->join, error))
        return false;
    run->setup.seed = plan->join.seed;
    run->setup.pace = (Pace)run->pace;

    plan->bot = (BotKind)run->bot;
    plan->ignores_script_errors = run->on_script_error == ON_SCRIPT_ERROR_CONTINUE;
    plan->join.pace = run->pace == PACE_REALTIME ? SIMTRACE_PACE_REALTIME : SIMTRACE_PACE_LOCKSTEP;
    plan->join.scenario = run->setup.scenario;
    plan->join.params = run->setup.params;
    plan->join.tag = run->setup.tag;
    plan->join.no_capture = run->recording.no_capture;
    plan->join.width = run->setup.capture.width;
    plan->join.height = run->setup.capture.height;
    plan->join.capture_every = run->setup.capture.every;
    return true;
}

static void on_signal(int signal_number)
{
    if (++interruptions == 2)
        signal(signal_number, SIG_DFL);
}

static void handle_stop_signals(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void play(BotRunner *runner, const BotPlan *plan, Progress *progress)
{
    handle_stop_signals(on_signal);
    const BotTotals *totals = bot_runner_totals(runner);
    for (int handled = 0; bot_runner_play(runner);) {
        malloc_prefer_huge_pages();
        if (handled < interruptions) {
            progress_erase(progress);
            if (++handled == 1)
                log_line("finishing the running episodes. Interrupt again to abort them");
            bot_runner_stop(runner, handled > 1);
        }
        int64_t skipped = plan->episodes ? totals->skipped_episodes : totals->skipped_frames;
        progress_update(progress, skipped + (plan->episodes ? totals->episodes : totals->frames),
                        skipped);
    }
    progress_erase(progress);
    handle_stop_signals(SIG_DFL);
}

static json_t *summary_json(const BotRunner *runner, double elapsed_s, const Error *error)
{
    const BotTotals *totals = bot_runner_totals(runner);
    json_t *summary = json_pack(
        "{sI sI sI sI sI sI sI sI sf}", "episodes", (json_int_t)totals->episodes, "aborted",
        (json_int_t)totals->aborted, "skipped", (json_int_t)totals->skipped_episodes, "goals",
        (json_int_t)totals->goals, "frames", (json_int_t)totals->frames, "filled_frames",
        (json_int_t)totals->filled_frames, "capture_frames", (json_int_t)totals->images,
        "capture_dropped", (json_int_t)totals->images_dropped, "seconds", elapsed_s);
    if (totals->matches)
        json_object_set_new(summary, "matches", json_integer(totals->matches));
    json_object_set_new(summary, "script_failures", json_integer(totals->script_failures));
    json_object_set_new(summary, "no_route", json_integer(totals->no_route));
    const BotScriptError *script = bot_runner_script_error(runner);
    if (script)
        json_object_set_new(summary, "script_error",
                            json_pack("{ss si ss sI si}", "file", script->file, "line",
                                      script->line, "message", script->message, "seed",
                                      (json_int_t)script->seed, "frame", script->frame));
    if (error->kind != ERROR_NONE)
        json_object_update_new(
            summary, json_pack("{ss si}", "error", error->message, "status", (int)error->kind));
    return summary;
}

static void print_summary(const BotTotals *totals, double elapsed_s)
{
    printf("Saved %" PRId64 " episode%s", totals->episodes, text_plural(totals->episodes));
    if (totals->matches)
        printf(" of %" PRId64 " match%s", totals->matches, totals->matches == 1 ? "" : "es");
    printf(" in %.1f s", elapsed_s);
    if (totals->goals || !totals->matches)
        printf(", of which %" PRId64 " succeeded", totals->goals);
    putchar('\n');
    printf("%" PRId64 " frames (%.0f a second), %" PRId64 " images, %" PRId64 " dropped\n",
           totals->frames, (double)totals->frames / elapsed_s, totals->images,
           totals->images_dropped);
    if (totals->no_route)
        printf("The bot found no route to its goal in %" PRId64 " of them, first with seed %" PRId64
               ". Check that a pawn can walk or jump there\n",
               totals->no_route, totals->no_route_seed);
    if (totals->aborted)
        printf("Kept %" PRId64 " more, cut short as manual_abort\n", totals->aborted);
    if (totals->filled_frames)
        printf("The server filled in %" PRId64 " late action%s\n", totals->filled_frames,
               text_plural(totals->filled_frames));
    if (totals->script_failures)
        printf("A script failed in %" PRId64
               " of them. See why with: simtrace sql STORE \"SELECT data, count(*) FROM events "
               "WHERE event = 'script_error' GROUP BY 1\"\n",
               totals->script_failures);
    if (totals->skipped_episodes)
        printf("Skipped %" PRId64 " seed%s recorded before\n", totals->skipped_episodes,
               text_plural(totals->skipped_episodes));
}

bool bot_run_play(BotRun *run, Command *call, Error *error)
{
    const BotPlan *plan = &run->plan;
    Progress progress =
        progress_start(plan->episodes + plan->frames, plan->episodes ? "episodes" : "frames");
    BotRunner *runner = bot_runner_connect(plan, error);
    if (!runner)
        return false;
    play(runner, plan, &progress);

    bool ok = bot_runner_succeeded(runner, error);
    const BotTotals *totals = bot_runner_totals(runner);
    double elapsed_s = progress_elapsed_s(&progress);
    if (!command_print_json(call, summary_json(runner, elapsed_s, error)) &&
        (ok || totals->episodes || totals->aborted))
        print_summary(totals, elapsed_s);
    run->was_stopped_by_script = bot_runner_script_error(runner) != NULL;
    bot_runner_destroy(runner);
    return ok;
}
