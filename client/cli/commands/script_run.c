#include "client/cli/commands/commands.h"
#include "client/cli/commands/script_run.lua.h"
#include "client/cli/source_file.h"
#include "common/asset/asset_cache.h"
#include "common/asset/import.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/script/host.h"

// No script can ask for a path that starts with "/".
#define STAGE_PATH "/script run"
#define FRAMES_MAX 1000000

static const Usage USAGE = {
    "simtrace script run",
    "FILE",
    "Runs one script on a box named `actor` at the origin: BeginPlay, a Tick in each frame, and\n"
    "EndPlay. Shows what it printed and where the actor ended up. Exits with 1 if the script "
    "fails.",
    "simtrace script run my_world/spin.lua --frames 30",
    1,
    1,
};

typedef struct ScriptRun {
    Path folder;
    char path[ASSET_PATH_SIZE];
    int64_t frames, seed;
    bool on_pawn, is_quiet;

    AssetSet assets;
    json_t *lines, *events;
    Error failure; // the first
    Pose pose;
} ScriptRun;

static Asset *import_and_warn(const ScriptRun *trial, const AssetRequest *request, Error *error)
{
    ImportNotes notes = {0};
    Asset *asset = import_asset(trial->folder.text, request, &notes, error);
    array_for_each (warning, &notes.warnings)
        log_line("warning: %s", *warning);
    import_notes_free(&notes);
    return asset;
}

static Asset *open_asset(void *context, const AssetRequest *request, Error *error)
{
    ScriptRun *trial = context;
    Span stage = {(const uint8_t *)EMBEDDED_SCRIPT_RUN_LUA, strlen(EMBEDDED_SCRIPT_RUN_LUA)};
    Asset *asset = text_equal(request->path, STAGE_PATH) ? asset_create(stage, error)
                                                         : import_and_warn(trial, request, error);
    if (asset)
        asset_set_add(&trial->assets, asset);
    else if (text_equal(request->path, trial->path) && !trial->failure.kind)
        trial->failure = *error;
    asset_release(asset);
    return asset;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void take_failure(ScriptRun *trial, const json_t *data)
{
    const char *file = text_at(data, "file");
    json_int_t line = json_integer_value(json_object_get(data, "line"));
    char place[ASSET_PATH_SIZE + 16];
    if (line > 0)
        TEXT_FORMAT(place, "%s:%d", file, (int)line);
    else
        TEXT_COPY(place, text_equal(file, STAGE_PATH) ? trial->path : file);
    if (!trial->failure.kind)
        error_set(&trial->failure, ERROR_FAILED, "%s: %s", place, text_at(data, "message"));
}

static void take_note(void *object, const ScriptEvent *note)
{
    ScriptRun *trial = object;
    json_t *data = json_loads(note->data, 0, NULL);
    if (text_equal(note->name, NOTE_SCRIPT_ERROR)) {
        take_failure(trial, data);
    } else if (text_equal(note->name, NOTE_LOG)) {
        json_array_append(trial->lines, json_object_get(data, "text"));
        if (!trial->is_quiet)
            puts(text_at(data, "text"));
    } else {
        json_array_append_new(trial->events,
                              json_pack("{ss sO}", "event", note->name, "data", data));
        if (!trial->is_quiet)
            printf("event %s %s\n", note->name, note->data);
    }
    json_decref(data);
}

static Pose pose_of_subject(const ScriptRun *trial, const World *world)
{
    if (!trial->on_pawn)
        return world->scene.actors.items[0].pose;
    const PawnState *state = &world->pawns.items[0].state;
    Pose pose = pose_at(state->position_cm);
    pose.rotation = quat_from_euler_deg(0, 0, wrap_180_deg(state->yaw_deg));
    return pose;
}

static void play(ScriptRun *trial, World *world, ScriptHost *host)
{
    note_delegate_add(&world->on_note, take_note, trial);
    if (trial->on_pawn)
        world_spawn_pawn(world);
    while (world->frame + 1 < trial->frames && !trial->failure.kind &&
           !(trial->on_pawn && world->pawns.items[0].end_reason != END_NONE)) {
        world_step(world, &(Action){0});
        if (script_host_is_over_memory(host))
            script_host_halt_for_memory(host);
    }
    trial->frames = world->frame + 1;
    trial->pose = pose_of_subject(trial, world);
    script_host_end(host);
    // No further step will deliver these.
    array_for_each (note, &world->notes)
        take_note(trial, note);
}

static bool run_trial(ScriptRun *trial, Error *error)
{
    char script[ASSET_PATH_SIZE + 1];
    TEXT_FORMAT(script, "/%s", trial->path);
    const ScriptParam params[] = {{"script", script}, {"pawn", trial->on_pawn ? "true" : "false"}};
    ScenarioCall call = {{trial, open_asset}, STAGE_PATH, trial->seed, params, COUNT_OF(params)};
    Scene scene;
    scene_init(&scene);
    World *world = world_create(&scene);
    ScriptHost *host = script_host_create(world, &call, error);
    bool has_run = host != NULL;
    if (has_run)
        play(trial, world, host);
    script_host_destroy(host);
    world_destroy(world);
    return has_run;
}

static void print_result(Command *call, const ScriptRun *trial)
{
    Vec3 at = trial->pose.location_cm, scale = trial->pose.scale;
    Quat turn = trial->pose.rotation;
    json_t *result =
        json_pack("{sO s[fff] s[fff] s[ffff] sO sI}", "log", trial->lines, "location", at.x, at.y,
                  at.z, "scale", scale.x, scale.y, scale.z, "rotation", turn.x, turn.y, turn.z,
                  turn.w, "events", trial->events, "frames", (json_int_t)trial->frames);
    if (trial->failure.kind)
        json_object_update_new(result, json_pack("{ss si}", "error", trial->failure.message,
                                                 "status", (int)trial->failure.kind));
    if (!command_print_json(call, result) && !trial->failure.kind)
        printf("After %d frame%s:\n  location  %g %g %g\n  rotation  %g %g %g %g\n"
               "  scale     %g %g %g\n",
               (int)trial->frames, text_plural(trial->frames), at.x, at.y, at.z, turn.x, turn.y,
               turn.z, turn.w, scale.x, scale.y, scale.z);
}

bool cli_script_run(Command *call, Error *error)
{
    ScriptRun trial = {.frames = FRAMES_PER_SECOND};
    const char *folder = NULL;
    const Option options[] = {
        {"--frames", "N", "how many Ticks (default 30)", .integer = &trial.frames,
         .max = FRAMES_MAX},
        {"--pawn", NULL, "run it on a pawn that stands on a wide floor", .flag = &trial.on_pawn},
        {"--seed", "S", "for math.random (default 0)", .integer = &trial.seed, .max = INT64_MAX},
        {"--folder", "DIR", "the scenario's folder (default: the file's own)", .text = &folder},
        {NULL},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(options), error) ||
        !source_file_locate(call->arguments.items[0], folder, &trial.folder, trial.path, error))
        return false;
    trial.is_quiet = call->json;
    trial.lines = json_array();
    trial.events = json_array();
    bool ok = run_trial(&trial, error);
    if (ok) {
        print_result(call, &trial);
        *error = trial.failure;
    }
    json_decref(trial.lines);
    json_decref(trial.events);
    asset_set_free(&trial.assets);
    return ok && !trial.failure.kind;
}
