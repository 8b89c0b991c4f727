#include <inttypes.h>

#include "client/bot/bot_runner.h"
#include "client/cli/commands/commands.h"
#include "client/control/daemon_link.h"
#include "client/dataset/read/source.h"
#include "client/dataset/report/capture_pairs.h"
#include "client/util/progress.h"
#include "common/base/text.h"
#include "common/store/episode_rows.h"

#define SCENARIO "range"

static const Usage USAGE = {
    "simtrace bench capture",
    "STORE",
    "Measures what capture adds to the server's work on a frame. One bot plays each seed of range\n"
    "without images and with them, in alternating order. The episodes stay in the store, with the\n"
    "tag " CAPTURE_PAIR_TAG ", and `simtrace report` shows the result too.",
    "simtrace bench capture runs --pairs 20",
    1,
    1,
};

typedef struct CaptureBench {
    int64_t pairs, first_seed;
    int pace;
    SimtraceConnectOptions connect;
} CaptureBench;

static bool check_draws_images(const DaemonLink *daemon, Error *error)
{
    const json_t *defaults = json_object_get(daemon->status, "defaults");
    return json_integer_value(json_object_get(defaults, "capture_every")) > 0 ||
           error_input(error,
                       "the store's daemon runs with --no-capture. Stop it with: "
                       "simtrace stop %s",
                       daemon->store);
}

static bool play_episode(const CaptureBench *bench, int64_t seed, bool has_images, Error *error)
{
    BotPlan plan = {.connect = bench->connect, .bots = 1, .episodes = 1};
    plan.join = (SimtraceJoinOptions){
        .scenario = SCENARIO,
        .seed = seed,
        .pace = bench->pace == PACE_REALTIME ? SIMTRACE_PACE_REALTIME : SIMTRACE_PACE_LOCKSTEP,
        .tag = CAPTURE_PAIR_TAG,
        .no_capture = !has_images,
    };
    BotRunner *runner = bot_runner_connect(&plan, error);
    if (!runner)
        return false;
    while (bot_runner_play(runner))
        continue;
    bool ok = bot_runner_succeeded(runner, error);
    bot_runner_destroy(runner);
    return ok;
}

static bool play_pairs(CaptureBench *bench, const char *store, Error *error)
{
    DaemonLink daemon;
    if (!daemon_link_open(&daemon, store, error))
        return false;
    bool ok = check_draws_images(&daemon, error) &&
              daemon_link_connect_options(&daemon, &bench->connect, error);
    Progress progress = progress_start(bench->pairs, "pairs");
    for (int64_t i = 0; ok && i < bench->pairs; i++) {
        bool images_first = i % 2;
        ok = play_episode(bench, bench->first_seed + i, images_first, error) &&
             play_episode(bench, bench->first_seed + i, !images_first, error);
        progress_update(&progress, i + 1, 0);
    }
    progress_erase(&progress);
    daemon_link_close(&daemon);
    return ok;
}

static bool add_episode(CapturePairs *pairs, const Episode *episode, Error *error)
{
    RowBatch chunk = {0};
    bool ok = true;
    for (int32_t i = 0; ok && i < episode_chunk_count(episode); i++) {
        ok = episode_read_chunk(episode, i, &chunk, error);
        capture_pairs_add_frames(pairs, &episode->row, &chunk.frames);
    }
    capture_pairs_add(pairs, &episode->row);
    row_batch_free(&chunk);
    return ok;
}

// From the store, as the report does it.
static json_t *read_result(const CaptureBench *bench, const char *store, Error *error)
{
    char where[128];
    TEXT_FORMAT(where, "tag = '" CAPTURE_PAIR_TAG "' AND seed BETWEEN %" PRId64 " AND %" PRId64,
                bench->first_seed, bench->first_seed + (bench->pairs - 1));
    Source source;
    LoadedEpisode loaded = {0};
    CapturePairs *pairs = memory_new(1, sizeof *pairs);
    bool ok = source_open_store(&source, store, (EpisodeFilter){.where = where}, error);
    for (size_t i = 0; ok && i < source.names.count; i++)
        if (source_read(&source, source.names.items[i], &loaded))
            ok = add_episode(pairs, &loaded.episode, error);
    loaded_episode_free(&loaded);
    source_close(&source);
    json_t *result = ok ? capture_pairs_json(pairs) : NULL;
    free(pairs);
    if (json_is_null(result))
        error_set(error, ERROR_FAILED, "every pair lost images. Try again on a quieter machine");
    return json_is_object(result) ? result : NULL;
}

static double figure(const json_t *result, const char *key)
{
    return json_number_value(json_object_get(result, key));
}

bool cli_bench_capture(Command *call, Error *error)
{
    CaptureBench bench = {.pairs = 10, .connect = {.name = "bot"}};
    const Option own[] = {
        {"--pairs", "N", "how many seeds (default 10)", .integer = &bench.pairs, .min = 2,
         .max = CAPTURE_PAIRS_MAX},
        {"--seed", "S", "the first seed (default 0)", .integer = &bench.first_seed,
         .max = INT64_MAX - CAPTURE_PAIRS_MAX},
        {"--pace", "P", "lockstep (default); or realtime, which takes 11 s a pair",
         .choice = &bench.pace, .choices = PACE_NAMES},
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error) ||
        !play_pairs(&bench, call->arguments.items[0], error))
        return false;
    json_t *result = read_result(&bench, call->arguments.items[0], error);
    if (!result)
        return false;
    if (!command_print_json(call, json_incref(result)))
        printf("Capture changes the p95 frame time by %+.4f ms (95%% interval: %+.4f to %+.4f)\n"
               "Medians of %.0f pairs: %.4f ms without images, and %.4f ms with them\n",
               figure(result, "rise_ms"), figure(result, "low_ms"), figure(result, "high_ms"),
               figure(result, "pairs"), figure(result, "off_ms"), figure(result, "on_ms"));
    json_decref(result);
    return true;
}
