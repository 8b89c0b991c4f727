#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/cli/selection.h"
#include "client/control/daemon_link.h"
#include "client/dataset/read/trajectory.h"
#include "client/util/progress.h"
#include "common/base/text.h"
#include "common/store/reader.h"
#include "common/store/store.h"
#include "proto/messages/recording_options.h"

// Results
//
// Gathers the daemon's answers to `simtrace replay`, and reports them.

// Makes one result from a reply. `episode_id` is NULL for inputs from a file.
static json_t *replay_result(const char *episode_id, json_t *reply)
{
    json_t *result =
        json_pack("{ss? sb sn}", "episode_id", episode_id, "exact", false, "first_divergent_frame");
    json_object_update(result, reply);
    json_object_del(result, "id");
    json_object_del(result, "status");
    return result;
}

static const char *text_of(const json_t *result, const char *key)
{
    return json_string_value(json_object_get(result, key));
}

static int integer_of(const json_t *result, const char *key)
{
    return (int)json_integer_value(json_object_get(result, key));
}

static void print_failure(const json_t *result)
{
    const char *name = text_of(result, "episode_id") ? text_of(result, "episode_id") : "The replay";
    if (text_of(result, "error"))
        printf("%s could not be replayed: %s\n", name, text_of(result, "error"));
    else
        printf("%s diverges at frame %d, in %s\n", name,
               integer_of(result, "first_divergent_frame"), text_of(result, "divergent_column"));
    if (text_of(result, "hint"))
        puts(text_of(result, "hint"));
}

static void print_inputs_result(const json_t *result)
{
    printf("Played %d of %d inputs, ending with %s\n", integer_of(result, "frames"),
           integer_of(result, "inputs"), text_of(result, "end_reason"));
    const json_t *divergence = json_object_get(result, "first_divergent_frame");
    int compared = integer_of(result, "frames_compared");
    if (json_is_true(json_object_get(result, "exact")))
        printf("It is exact at the %d frame%s with a state_hash\n", compared,
               text_plural(compared));
    else if (json_is_integer(divergence) && json_integer_value(divergence) == 0)
        puts("Is --seed the one that the file was recorded with?");
    else if (compared == 0)
        puts("The file has no state_hash, so there was nothing to compare");
}

// Takes over the array. Fails if any replay diverged or could not be played.
static bool replay_report(Command *call, json_t *results, Error *error)
{
    size_t count = json_array_size(results), exact = 0, failed = 0, recorded = 0;
    json_int_t frames = 0;
    for (size_t i = 0; i < count; i++) {
        const json_t *result = json_array_get(results, i);
        exact += json_is_true(json_object_get(result, "exact"));
        recorded += text_of(result, "replay_episode_id") != NULL;
        frames += integer_of(result, "frames_compared");
        if (json_is_false(json_object_get(result, "exact"))) {
            failed++;
            if (!call->json)
                print_failure(result);
        }
    }
    if (!command_print_json(call, json_pack("{sI sI sO}", "episodes", (json_int_t)count, "exact",
                                            (json_int_t)exact, "results", results))) {
        const json_t *first = json_array_get(results, 0);
        if (text_of(first, "episode_id"))
            printf("%zu of %zu episode%s replayed exactly (%lld frames compared)\n", exact, count,
                   text_plural((int64_t)count), frames);
        else
            print_inputs_result(first);
        if (recorded == 1 && count == 1)
            printf("Recorded as %s\n", text_of(first, "replay_episode_id"));
        else if (recorded > 0)
            printf("Recorded as %zu input-replay episode%s\n", recorded,
                   text_plural((int64_t)recorded));
    }
    json_decref(results);
    return failed == 0 || error_failed(error, "%zu of %zu did not replay exactly", failed, count);
}

// The command

static const Usage USAGE = {
    "simtrace replay",
    "STORE EPISODES",
    "Has the server run recorded inputs again, as new input-replay episodes, and compares every "
    "frame.\n"
    "EPISODES is ids of episodes or matches, last, --all or --where. Those of one match replay\n"
    "together. With --inputs the inputs come from a file instead.",
    "simtrace replay runs --all --check",
    1,
    SIZE_MAX,
};

typedef struct Replays {
    bool check;
    const char *inputs_path;
    ScenarioOptions scenario;
    int64_t seed;
    RecordingOptions recording;
    EpisodeSetup setup;
    CameraDef camera;
    Selection selection;

    json_t *matches; // for each request, the indices of its episodes in the selection
    Progress progress;
    int64_t answered;
    json_t *results;
} Replays;

static json_t *base_request(const Replays *replays)
{
    const EpisodeSetup *setup = &replays->setup;
    return json_pack("{ss sb ss sb si si si sf}", "command", "replay", "check", replays->check,
                     "tag", setup->tag, "capture", !replays->recording.no_capture, "width",
                     setup->capture.width, "height", setup->capture.height, "capture_every",
                     setup->capture.every, "fov_deg", replays->camera.fov_deg);
}

static bool open_daemon(DaemonLink *daemon, const Command *call, const Replays *replays,
                        Error *error)
{
    return (replays->check ? daemon_link_open_read_only
                           : daemon_link_open)(daemon, call->arguments.items[0], error);
}

// Stored episodes

// An episode that cannot be read goes alone, and the server says what is wrong with it.
static json_t *group_by_match(const char *store, const StringList *ids, Error *error)
{
    sqlite3 *database = store_open_for_reading(store, error);
    if (!database)
        return NULL;
    json_t *matches = json_array(), *by_id = json_object();
    for (size_t i = 0; i < ids->count; i++) {
        EpisodeRow row = {0};
        reader_episode(database, ids->items[i], &row, &(Error){0});
        json_t *match = json_object_get(by_id, row.match_id);
        if (!match || !row.match_id[0]) {
            json_array_append_new(matches, match = json_array());
            json_object_set(by_id, row.match_id, match);
        }
        json_array_append_new(match, json_integer((json_int_t)i));
    }
    json_decref(by_id);
    sqlite3_close(database);
    return matches;
}

static size_t index_at(const json_t *match, size_t place)
{
    return (size_t)json_integer_value(json_array_get(match, place));
}

static json_t *make_request(void *context, size_t index)
{
    const Replays *replays = context;
    const json_t *match = json_array_get(replays->matches, index);
    json_t *request = base_request(replays), *ids = json_array();
    for (size_t i = 0; i < json_array_size(match); i++)
        json_array_append_new(
            ids, json_string(replays->selection.episode_ids.items[index_at(match, i)]));
    json_object_set_new(request, "episode_ids", ids);
    return request;
}

static void take_reply(void *context, size_t index, json_t *reply)
{
    Replays *replays = context;
    const json_t *match = json_array_get(replays->matches, index);
    for (size_t i = 0; i < json_array_size(match); i++) {
        // A refusal has no results, and holds for every episode.
        json_t *own = json_array_get(json_object_get(reply, "results"), i);
        size_t place = index_at(match, i);
        json_array_set_new(
            replays->results, place,
            replay_result(replays->selection.episode_ids.items[place], own ? own : reply));
        progress_update(&replays->progress, ++replays->answered, 0);
    }
}

static bool replay_selected(Command *call, DaemonLink *daemon, Replays *replays, Error *error)
{
    if (!selection_resolve(&replays->selection, call, error))
        return false;
    size_t count = replays->selection.episode_ids.count;
    if (count == 0)
        return error_input(error, "no episode was chosen, so there is nothing to replay");
    replays->matches =
        group_by_match(call->arguments.items[0], &replays->selection.episode_ids, error);
    if (!replays->matches)
        return false;
    replays->progress = progress_start((int64_t)count, "episodes");
    replays->results = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(replays->results, json_null());
    bool asked = daemon_link_ask_all(
        daemon,
        &(RequestSeries){json_array_size(replays->matches), replays, make_request, take_reply},
        error);
    progress_erase(&replays->progress);
    json_decref(replays->matches);
    if (asked)
        return replay_report(call, replays->results, error);
    json_decref(replays->results);
    return false;
}

static bool replay_episodes(Command *call, Replays *replays, Error *error)
{
    if (replays->seed >= 0 || replays->scenario.scenario || replays->scenario.sets[0])
        return error_input(
            error, "--seed, --scenario and --set go with --inputs. A stored episode has its own");
    DaemonLink daemon;
    if (!selection_check(&replays->selection, call, error) ||
        !open_daemon(&daemon, call, replays, error))
        return false;
    bool ok = replay_selected(call, &daemon, replays, error);
    selection_free(&replays->selection);
    daemon_link_close(&daemon);
    return ok;
}

// A file

static json_t *inputs_request(const Replays *replays, FrameRows *frames, const ButtonSet *buttons)
{
    json_t *inputs = json_array();
    array_for_each (frame, frames) {
        frame_clamp_action(frame);
        const Action *action = &frame->action;
        char hash[17];
        TEXT_FORMAT(hash, "%" PRIx64, frame->state_hash);
        json_array_append_new(inputs,
                              json_pack("[ffffbbsi]", action->move_right, action->move_forward,
                                        action->look_yaw, action->look_pitch, action->jump,
                                        action->fire, hash, (int)action->declared));
    }
    json_t *request = base_request(replays);
    json_object_set_new(request, "buttons", button_set_to_json(buttons, BUTTONS_ALL));
    json_object_update_new(
        request, json_pack("{so sI ss ss}", "inputs", inputs, "seed", (json_int_t)replays->seed,
                           "scenario", replays->setup.scenario, "params", replays->setup.params));
    return request;
}

static bool replay_file(Command *call, Replays *replays, Error *error)
{
    if (selection_is_given(&replays->selection, call))
        return error_input(error, "give either episodes or --inputs, not both");
    if (replays->seed < 0)
        return error_input(error, "--inputs needs --seed S, which builds the course");
    FrameRows frames = {0};
    ButtonSet buttons = {0};
    DaemonLink daemon;
    bool ok = scenario_options_apply(&replays->scenario, &replays->setup, error) &&
              trajectory_read_inputs(replays->inputs_path, &frames, &buttons, error) &&
              open_daemon(&daemon, call, replays, error);
    if (ok) {
        json_t *reply =
            daemon_link_offer(&daemon, &replays->scenario, &replays->setup, error)
                ? daemon_link_ask(&daemon, inputs_request(replays, &frames, &buttons), error)
                : NULL;
        ok = reply && replay_report(call, json_pack("[o]", replay_result(NULL, reply)), error);
        json_decref(reply);
        daemon_link_close(&daemon);
    }
    array_free(&frames);
    return ok;
}

bool cli_replay(Command *call, Error *error)
{
    Replays replays = {.seed = -1};
    const Option own[] = {
        {"--check", NULL, "only compare; change nothing in the store", .flag = &replays.check},
        {"--inputs", "FILE", "a trajectory.jsonl to play", .text = &replays.inputs_path},
        {"--seed", "S", "the course for --inputs", .integer = &replays.seed, .max = INT64_MAX},
        {0},
    };
    return command_parse(call, &USAGE,
                         OPTION_TABLES(selection_table(&replays.selection), own,
                                       scenario_options_table(&replays.scenario),
                                       recording_options_table(&replays.recording)),
                         error) &&
           recording_options_apply(&replays.recording, &replays.setup, &replays.camera, error) &&
           (replays.inputs_path ? replay_file : replay_episodes)(call, &replays, error);
}
