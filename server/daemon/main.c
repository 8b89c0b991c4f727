#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/cpu_count.h"
#include "common/base/library_memory.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "proto/messages/recording_options.h"
#include "server/daemon/daemon.h"
#include "server/daemon/self_test.h"
#include "server/daemon/thread_pool.h"
#include "server/scenario/describe.h"

// What is asked of this run.
typedef struct MainOptions {
    bool json, only_checks, only_tests_itself, only_describes;
    const char *source_of;
    ConfigFile file;
} MainOptions;

static const Usage USAGE = {
    "simtraced",
    "STORE",
    "Runs worlds for bots and players, and records them in the store, until SIGINT, SIGTERM or\n"
    "`simtrace stop`. The scenario, tag and image flags are defaults that a client may override.",
    "simtraced runs --listen 127.0.0.1:7430",
    0,
    1,
};

// Beyond loopback even local peers need an invite, because a tunnel makes remote peers look local.
static bool resolve_access(DaemonConfig *config, const char *listen, Error *error)
{
    if (!address_parse(listen, &config->address, error))
        return config_file_add_location(config->file, "--listen", error);
    bool is_loopback = address_is_loopback(config->address);
    config->requires_invites |= !is_loopback;
    if (config->requires_invites && config->allows_local_users) {
        error_set(error, ERROR_INPUT,
                  "--allow-local-users cannot go with --require-invites or an address beyond "
                  "loopback, with which everyone needs an invite");
        return config_file_add_location(config->file, "--allow-local-users", error);
    }
    if (!config->store)
        return !config->requires_invites ||
               error_input(error, "invites are kept in a store, so --no-store is for loopback");
    Path invites = path_join(config->store, STORE_INVITES);
    if (!config->requires_invites || access(invites.text, F_OK) == 0 || errno != ENOENT)
        return true;
    error_set(error, ERROR_INPUT,
              "%s%s, so everyone needs an invite, and %s has none. Make one "
              "first with: simtrace invite %s NAME",
              is_loopback ? "--require-invites is given" : listen,
              is_loopback ? "" : " is not a loopback address", config->store, config->store);
    return config_file_add_location(config->file, is_loopback ? "--require-invites" : "--listen",
                                    error);
}

static bool check_offer(const char *scenario, Error *error)
{
    return scenario_find_file(scenario, &(Path){0}, error);
}

static bool apply_recording_options(const RecordingOptions *options, ServerConfig *config,
                                    Error *error)
{
    EpisodeSetup setup = {0};
    if (!recording_options_apply(options, &setup, &config->camera, error))
        return false;
    TEXT_COPY(config->tag, setup.tag);
    if (!options->no_capture)
        config->capture = capture_settings_or(setup.capture, CAPTURE_DEFAULTS);
    return true;
}

static bool configure(int argc, char **argv, DaemonConfig *config, MainOptions *task, Error *error)
{
    const char *listen = DEFAULT_ADDRESS, *metrics = NULL;
    int64_t workers = MIN(cpu_count_available(), CAPTURE_WORKERS_MAX);
    int64_t max_seats = SEATS_DEFAULT, grace_s = GRACE_DEFAULT_S, stall_s = STALL_TIMEOUT_DEFAULT_S;
    config->min_free_mb = MIN_FREE_AUTOMATIC;
    const Option own[] = {
        {"--listen", "HOST:PORT", "where to listen; port 0 picks one (default " DEFAULT_ADDRESS ")",
         .text = &listen},
        {"--require-invites", NULL, "admit only invited people; always so beyond loopback",
         .flag = &config->requires_invites},
        {"--allow-local-users", NULL,
         "admit every user of this machine, not only the store's writers",
         .flag = &config->allows_local_users},
        {"--offer", "FILE", "a further scenario that clients may ask for; may be repeated",
         .texts = config->also_offered, .max = OFFERS_MAX, .is_path = option_is_always_path,
         .check = check_offer},
        {"--workers", "N", "capture processes (default: one for each core)", .integer = &workers,
         .min = 1, .max = CAPTURE_WORKERS_MAX},
        {"--max-seats", "N", "episodes that may run at once (default 4096)", .integer = &max_seats,
         .min = 1, .max = SEATS_MAX},
        {"--grace", "SECONDS", "how long a seat waits for a lost client (default 20)",
         .integer = &grace_s, .max = GRACE_MAX_S},
        {"--stall-timeout", "SECONDS", "how long one seat may hold up a lockstep match (default 5)",
         .integer = &stall_s, .min = 1, .max = GRACE_MAX_S},
        {"--min-free", "MB", "refuse episodes below this free space (default 5%, 50 to 500)",
         .integer = &config->min_free_mb, .max = INT32_MAX},
        {"--metrics", "PORT", "serve Prometheus metrics on this loopback port, or HOST:PORT",
         .text = &metrics},
        {"--check", NULL, "check the options, scenarios, store and invites, and exit",
         .flag = &task->only_checks, .is_for_one_run = true},
        {"--self-test", NULL, "check this build against the golden hashes, and exit",
         .flag = &task->only_tests_itself, .is_for_one_run = true},
        {"--describe", NULL, "print the parameters of --scenario, or of the shipped ones, as JSON",
         .flag = &task->only_describes, .is_for_one_run = true},
        {"--source", "NAME", "print the files of a shipped scenario, as JSON",
         .text = &task->source_of, .is_for_one_run = true},
        {"--private", NULL, "stop once no simtrace command is using this daemon",
         .flag = &config->is_private, .is_for_one_run = true},
        {"--no-store", NULL, "record nothing, and serve until the socket on standard input closes",
         .flag = &config->server.unrecorded, .is_for_one_run = true},
        {"--read", "STORE",
         "with --no-store: check replays of this store, and change nothing in it",
         .text = &config->read_only_store, .is_for_one_run = true},
        {"--json", NULL, "announce the address, or the failure, as JSON", .flag = &task->json,
         .is_for_one_run = true},
        {0},
    };
    RecordingOptions recording;
    const Option *const tables[] = {own, scenario_options_table(&config->scenario),
                                    recording_options_table(&recording), LOG_OPTIONS, NULL};
    scenario_options_complete_with(&config->scenario, describe_complete);
    Arguments arguments = {0};
    bool ok = config_file_parse(&task->file, &USAGE, tables, argc, argv, &arguments, error);
    config->store = ok && arguments.count > 0 ? arguments.items[0] : NULL;
    array_free(&arguments);
    if (!ok || task->only_tests_itself || task->only_describes || task->source_of)
        return ok;
    if (task->file.path && !config->store && !config->server.unrecorded)
        return error_input(error, "%s names no store. Add the line: store = FOLDER",
                           task->file.path);
    if (config->server.unrecorded == (config->store != NULL))
        return error_input(error, "give either a STORE or --no-store. See: simtraced --help");
    if (config->read_only_store && config->store)
        return error_input(error, "--read goes with --no-store");
    config->is_private |= config->server.unrecorded;
    recording.no_capture |= config->server.unrecorded;
    recording_options_prefer_flags(&recording, config->file);
    if (!resolve_access(config, listen, error))
        return false;
    if (!apply_recording_options(&recording, &config->server, error))
        return config_file_add_location(config->file, "--no-capture", error);
    config->serves_metrics = metrics != NULL;
    if (metrics && !metrics_address_parse(metrics, &config->metrics_address, error))
        return config_file_add_location(config->file, "--metrics", error);
    config->capture_workers = recording.no_capture ? 0 : (int)workers;
    config->server.max_seats = (int)max_seats;
    config->server.stall_timeout_s = (int)stall_s;
    config->server.grace_s = (int)grace_s;
    return true;
}

static void print_json(json_t *document)
{
    json_dumpf(document, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(document);
}

static bool serve(const DaemonConfig *config, bool *json, Error *error)
{
    thread_pool_start();
    Daemon *daemon = memory_new(1, sizeof *daemon);
    bool ok = daemon_open(daemon, config, error);
    if (ok) {
        if (*json)
            print_json(json_pack("{ss}", "listening", daemon->network.listener.address));
        else
            printf("listening on %s\n", daemon->network.listener.address);
        fflush(stdout);
        *json = false; // its one document is out
        ok = daemon_run(daemon, error);
    }
    daemon_close(daemon);
    free(daemon);
    return ok;
}

static bool check(const DaemonConfig *config, bool json, Error *error)
{
    Daemon *daemon = memory_new(1, sizeof *daemon);
    bool ok = daemon_check(daemon, config, error);
    daemon_close(daemon);
    free(daemon);
    if (ok && json)
        print_json(json_pack("{sb}", "ok", true));
    else if (ok)
        printf("%s is in order\n", config->file->path ? config->file->path : "the command line");
    return ok;
}

static bool print_description(json_t *description)
{
    if (description)
        print_json(description);
    return description != NULL;
}

static bool run(const DaemonConfig *config, MainOptions *task, Error *error)
{
    const char *scenario = config->scenario.scenario;
    if (task->source_of)
        return print_description(describe_source(task->source_of, error));
    if (task->only_describes)
        return print_description(scenario ? describe_scenario(scenario, error)
                                          : describe_shipped_scenarios());
    if (task->only_checks)
        return check(config, task->json, error);
    if (!task->only_tests_itself)
        return serve(config, &task->json, error);
    const char *verdict = self_test_run(error);
    if (verdict && task->json)
        print_json(json_pack("{sb ss}", "ok", true, "detail", verdict));
    else if (verdict)
        puts(verdict);
    return verdict != NULL;
}

int main(int argc, char **argv)
{
    // SQLite otherwise takes a global lock for each allocation, to keep statistics.
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    library_memory_hook_all();

    MainOptions task = {0};
    DaemonConfig config = {.file = &task.file};
    Error error;
    bool ok = configure(argc, argv, &config, &task, &error) && run(&config, &task, &error);
    config_file_free(&task.file);
    if (ok || error.kind == ERROR_NONE)
        return 0;
    if (task.json)
        print_json(json_pack("{ss si}", "error", error.message, "status", (int)error.kind));
    // A private daemon's owner reads the JSON, and reports the failure itself.
    if (!(task.json && config.is_private))
        log_error("%s", error.message);
    return (int)error.kind;
}
