#include "client/cli/commands/commands.h"
#include "client/cli/commands/script_run.lua.h"
#include "client/cli/source_file.h"
#include "common/asset/asset_cache.h"
#include "common/asset/import.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/script/host.h"

// No script can ask for a path that starts with "/".
#define HOST_SCRIPT_PATH "/script run"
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

static Asset *import_and_warn(const ScriptRun *script_run, const AssetRequest *request,
                              Error *error)
{
    ImportNotes notes = {0};
    Asset *asset = import_asset(script_run->folder.text, request, &notes, error);
    array_for_each (warning, &notes.warnings)
        log_line("warning: %s", *warning);
    import_notes_free(&notes);
    return asset;
}

static Asset *open_asset(void *context, const AssetRequest *request, Error *error)
{
    ScriptRun *script_run = context;
    Span host_script = {(const uint8_t *)EMBEDDED_SCRIPT_RUN_LUA, strlen(EMBEDDED_SCRIPT_RUN_LUA)};
    Asset *asset = text_equal(request->path, HOST_SCRIPT_PATH)
                       ? asset_create(host_script, error)
                       : import_and_warn(script_run, request, error);
    if (asset)
        asset_set_add(&script_run->assets, asset);
    else if (text_equal(request->path, script_run->path) && !script_run->failure.kind)
        script_run->failure = *error;
    asset_release(asset);
    return asset;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void take_failure(ScriptRun *script_run, const json_t *data)
{
    const char *file = text_at(data, "file");
    json_int_t line = json_integer_value(json_object_get(data, "line"));
    char place[ASSET_PATH_SIZE + 16];
    if (line > 0)
        TEXT_FORMAT(place, "%s:%d", file, (int)line);
    else
        TEXT_COPY(place, text_equal(file, HOST_SCRIPT_PATH) ? script_run->path : file);
    if (!script_run->failure.kind)
        error_set(&script_run->failure, ERROR_FAILED, "%s: %s", place, text_at(data, "message"));
}

static void on_script_event(void *object, const ScriptEvent *note)
{
    ScriptRun *script_run = object;
    json_t *data = json_loads(note->data, 0, NULL);
    if (text_equal(note->name, SCRIPT_EVENT_ERROR)) {
        take_failure(script_run, data);
    } else if (text_equal(note->name, NOTE_LOG)) {
        json_array_append(script_run->lines, json_object_get(data, "text"));
        if (!script_run->is_quiet)
            puts(text_at(data, "text"));
    } else {
        json_array_append_new(script_run->events,
                              json_pack("{ss sO}", "event", note->name, "data", data));
        if (!script_run->is_quiet)
            printf("event %s %s\n", note->name, note->data);
    }
    json_decref(data);
}

static Pose pose_of_subject(const ScriptRun *script_run, const World *world)
{
    if (!script_run->on_pawn)
        return world->scene.actors.items[0].pose;
    const PawnState *state = &world->pawns.items[0].state;
    Pose pose = pose_at(state->position_cm);
    pose.rotation = quat_from_euler_deg(0, 0, wrap_180_deg(state->yaw_deg));
    return pose;
}

static void play(ScriptRun *script_run, World *world, ScriptHost *host)
{
    script_event_delegate_add(&world->on_script_event, on_script_event, script_run);
    if (script_run->on_pawn)
        world_spawn_pawn(world);
    while (world->frame + 1 < script_run->frames && !script_run->failure.kind &&
           !(script_run->on_pawn && world->pawns.items[0].end_reason != END_NONE)) {
        world_step(world, &(Action){0});
        if (script_host_is_over_memory(host))
            script_host_halt_for_memory(host);
    }
    script_run->frames = world->frame + 1;
    script_run->pose = pose_of_subject(script_run, world);
    script_host_end(host);
    // No further step will deliver these.
    array_for_each (note, &world->script_events)
        on_script_event(script_run, note);
}

static bool run_script(ScriptRun *script_run, Error *error)
{
    char script[ASSET_PATH_SIZE + 1];
    TEXT_FORMAT(script, "/%s", script_run->path);
    const ScriptParam params[] = {{"script", script},
                                  {"pawn", script_run->on_pawn ? "true" : "false"}};
    ScenarioCall call = {
        {script_run, open_asset}, HOST_SCRIPT_PATH, script_run->seed, params, COUNT_OF(params)};
    Scene scene;
    scene_init(&scene);
    World *world = world_create(&scene);
    ScriptHost *host = script_host_create(world, &call, error);
    bool has_run = host != NULL;
    if (has_run)
        play(script_run, world, host);
    script_host_destroy(host);
    world_destroy(world);
    return has_run;
}

static void print_result(Command *call, const ScriptRun *script_run)
{
    Vec3 at = script_run->pose.location_cm, scale = script_run->pose.scale;
    Quat turn = script_run->pose.rotation;
    json_t *result = json_pack("{sO s[fff] s[fff] s[ffff] sO sI}", "log", script_run->lines,
                               "location", at.x, at.y, at.z, "scale", scale.x, scale.y, scale.z,
                               "rotation", turn.x, turn.y, turn.z, turn.w, "events",
                               script_run->events, "frames", (json_int_t)script_run->frames);
    if (script_run->failure.kind)
        json_object_update_new(result, json_pack("{ss si}", "error", script_run->failure.message,
                                                 "status", (int)script_run->failure.kind));
    if (!command_print_json(call, result) && !script_run->failure.kind)
        printf("After %d frame%s:\n  location  %g %g %g\n  rotation  %g %g %g %g\n"
               "  scale     %g %g %g\n",
               (int)script_run->frames, text_plural(script_run->frames), at.x, at.y, at.z, turn.x,
               turn.y, turn.z, turn.w, scale.x, scale.y, scale.z);
}

bool cli_script_run(Command *call, Error *error)
{
    ScriptRun script_run = {.frames = FRAMES_PER_SECOND};
    const char *folder = NULL;
    const Option options[] = {
        {"--frames", "N", "how many Ticks (default 30)", .integer = &script_run.frames,
         .max = FRAMES_MAX},
        {"--pawn", NULL, "run it on a pawn that stands on a wide floor",
         .flag = &script_run.on_pawn},
        {"--seed", "S", "for math.random (default 0)", .integer = &script_run.seed,
         .max = INT64_MAX},
        {"--folder", "DIR", "the scenario's folder (default: the file's own)", .text = &folder},
        {NULL},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(options), error) ||
        !source_file_locate(call->arguments.items[0], folder, &script_run.folder, script_run.path,
                            error))
        return false;
    script_run.is_quiet = call->json;
    script_run.lines = json_array();
    script_run.events = json_array();
    bool ok = run_script(&script_run, error);
    if (ok) {
        print_result(call, &script_run);
        *error = script_run.failure;
    }
    json_decref(script_run.lines);
    json_decref(script_run.events);
    asset_set_free(&script_run.assets);
    return ok && !script_run.failure.kind;
}
