#include <inttypes.h>
#include <sched.h>

#include "client/cli/bot_run.h"
#include "client/cli/commands/collect_resume.h"
#include "client/cli/commands/commands.h"
#include "client/control/daemon_link.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "proto/wire/limits.h"

static const Usage USAGE = {
    "simtrace collect",
    "STORE --episodes N",
    "Records one bot episode for each seed. It creates the store if need be, and uses the store's\n"
    "daemon, or starts one for as long as it runs.",
    "simtrace collect runs --episodes 1000 --noise 0.3",
    1,
    1,
};

// Fills in what the flags leave to the daemon, as the daemon will.
static bool apply_defaults(BotRun *run, json_t *status, Error *error)
{
    EpisodeSetup *setup = &run->setup;
    const char *tag;
    CaptureSettings capture;
    CameraDef camera = CAMERA_DEFAULT;
    if (json_unpack(status, "{s{ss si si si s?F}}", "defaults", "tag", &tag, "width",
                    &capture.width, "height", &capture.height, "capture_every", &capture.every,
                    "fov_deg", &camera.fov_deg) != 0)
        return error_failed(error, "cannot understand the daemon's status. Is it another version?");
    if (!run->match.from)
        run->plan.camera = camera_or(run->plan.camera, camera);
    if (!setup->tag[0])
        TEXT_COPY(setup->tag, tag);
    if (!run->recording.no_capture && capture.every == 0 && !setup->capture.width &&
        !setup->capture.every)
        log_line("the store's daemon runs with --no-capture, so these episodes get no images");
    if (!run->recording.no_capture)
        setup->capture = capture_settings_or(setup->capture, capture);
    return true;
}

// Running the same command again is the natural way to ask for more, and it gives copies.
static void warn_of_repeats(const BotPlan *plan, const EarlierEpisodes *earlier)
{
    int64_t repeats = 0;
    array_for_each (seed, &earlier->done_seeds)
        repeats += seed->seed - plan->join.seed < MAX(plan->episodes, 1);
    if (repeats == 0)
        return;
    const DoneSeed *last = &earlier->done_seeds.items[earlier->done_seeds.count - 1];
    log_line("seeds that are already recorded with these settings will be recorded again. "
             "Use --resume to skip them, or --seed %" PRIu64 " for new ones",
             (uint64_t)last->seed + (uint64_t)last->episodes);
}

static bool check_same_world(const BotRun *run, const EarlierEpisodes *earlier, Error *error)
{
    return !earlier->change[0] ||
           error_input(error,
                       "cannot resume: the store has episodes with these settings from another "
                       "version of %s, such as %s: %s. Use another --tag or store, or remove those "
                       "episodes with simtrace delete",
                       run->setup.scenario, earlier->changed_episode_id, earlier->change);
}

static bool collect(Command *call, BotRun *run, DaemonLink *daemon, bool resume, Error *error)
{
    EarlierEpisodes earlier = {0};
    bool ok = daemon_link_offer(daemon, &run->scenario, &run->setup, error) &&
              apply_defaults(run, daemon->status, error) &&
              daemon_link_connect_options(daemon, &run->plan.connect, error) &&
              earlier_episodes_find(&earlier, daemon, run, resume, error) &&
              check_same_world(run, &earlier, error);
    if (ok && !resume && !run->match.name)
        warn_of_repeats(&run->plan, &earlier);
    run->plan.done_seeds = resume ? &earlier.done_by_seed : NULL;
    // A private daemon sees for itself if this process dies, so it can wait out a Ctrl-Z.
    if (daemon->child)
        run->plan.connect.timeout_s = PEER_TIMEOUT_MAX_S;
    ok = ok && bot_run_play(run, call, error);
    run->plan.done_seeds = NULL;
    earlier_episodes_free(&earlier);
    if (run->was_stopped_by_script)
        return false;
    if (!ok && error->kind == ERROR_FAILED && run->match.from)
        return error_failed(error,
                            "%s. To carry on, repeat the command with --resume and --from %s@%d",
                            error->message, run->match.parent_id, run->plan.join.from_frame);
    if (!ok && error->kind == ERROR_FAILED && !run->match.name)
        return error_failed(error, "%s. To carry on, repeat the command with --resume",
                            error->message);
    return ok;
}

static bool check_can_resume(const MatchOptions *match, Error *error)
{
    if (match->name)
        return error_input(error, "--resume cannot go with --match, since others may have shaped a "
                                  "named match. Use --match-size alone, or --seed for new seeds");
    return !match->from || strncmp(match->from, "last@", strlen("last@")) != 0 ||
           error_input(error, "--resume needs the parent's id in --from, since the last episode "
                              "changes with each branch. `simtrace list` shows the ids");
}

// Bots and a daemon that share a core would otherwise interrupt each other at every datagram. A
// daemon that is started later inherits this.
static void schedule_as_batch_job(void)
{
    if (sched_getscheduler(0) == SCHED_OTHER)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

bool cli_collect(Command *call, Error *error)
{
    BotRun run;
    bool resume = false;
    const Option *shared = bot_run_table(&run);
    const Option own[] = {
        {"--bots", "N", "bots at once (default 64)", .integer = &run.plan.bots, .min = 1,
         .max = SEATS_MAX},
        {"--resume", NULL, "skip seeds that already have a whole episode with these settings",
         .flag = &resume},
        {0},
    };
    DaemonLink daemon;
    if (!command_parse(
            call, &USAGE,
            OPTION_TABLES(shared, own, run.scenario.table, run.match.table, run.recording.table),
            error) ||
        (resume && !check_can_resume(&run.match, error)) ||
        !bot_run_check(&run, call->arguments.items[0], error))
        return false;
    if (run.setup.pace == PACE_LOCKSTEP)
        schedule_as_batch_job();
    if (!daemon_link_open(&daemon, call->arguments.items[0], error))
        return false;
    bool ok = collect(call, &run, &daemon, resume, error);
    daemon_link_close(&daemon);
    return ok;
}
