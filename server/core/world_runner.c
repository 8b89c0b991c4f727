#include "server/core/world_runner.h"

#include <inttypes.h>

#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "proto/messages/params.h"
#include "proto/wire/limits.h"

static InfluenceRow *record_influence(WorldRunner *world_runner, InfluenceKind kind,
                                      const AssetRequest *request, Asset *asset)
{
    InfluenceRow row = {(int32_t)world_runner->influences.count,
                        world_frame_of_change(world_runner->world), kind, *request};
    if (asset) {
        TEXT_COPY(row.asset_id, asset->id);
        asset_set_add(&world_runner->assets, asset);
    }
    array_push(&world_runner->influences, row);
    return &world_runner->influences.items[row.sequence];
}

static Asset *recorded_asset(const Episode *record, const InfluenceRow *row)
{
    Asset *asset = asset_set_find(&record->assets, row->asset_id);
    return asset && asset->kind == row->request.kind ? asset : NULL;
}

static Asset *open_recorded(const Episode *record, const AssetRequest *request, Error *error)
{
    array_for_each (row, &record->influences) {
        if (row->kind != INFLUENCE_FILE || !asset_request_is_same(&row->request, request))
            continue;
        error_set(error, ERROR_INPUT, "%s", row->error);
        if (row->asset_id[0])
            error_set(error, ERROR_INPUT, "the stored copy of %s is missing or damaged",
                      request->path);
        return recorded_asset(record, row);
    }
    error_set(error, ERROR_INPUT, "the recording has no copy of %s", request->path);
    return NULL;
}

static Asset *open_file(void *context, const AssetRequest *request, Error *error)
{
    WorldRunner *world_runner = context;
    if (world_runner->influences.count >= WORLD_FILES_MAX) {
        error_set(error, ERROR_INPUT, "a world may use %d files and reloads", WORLD_FILES_MAX);
        return NULL;
    }
    const Scenario *scenario = world_runner->scenario;
    Asset *asset = scenario ? scenario->supply.open(scenario->supply.context, request, error)
                            : open_recorded(&world_runner->record->episode, request, error);
    if (asset && !asset_set_find(&world_runner->assets, asset->id) &&
        asset_set_bytes(&world_runner->assets) + asset_expanded_bytes(asset) >
            WORLD_ASSETS_MAX_BYTES) {
        error_set(error, ERROR_INPUT, "%s: a world's files may take %lld MiB in all", request->path,
                  WORLD_ASSETS_MAX_BYTES >> 20);
        asset = NULL;
    }
    InfluenceRow *row = record_influence(world_runner, INFLUENCE_FILE, request, asset);
    if (!asset) {
        // The script sees the message as it is stored, because a replay will.
        TEXT_COPY(row->error, error->message);
        text_make_printable(row->error);
        error_set(error, ERROR_INPUT, "%s", row->error);
    }
    return asset;
}

bool world_runner_build(WorldRunner *world_runner, const WorldDef *world_def, Error *error)
{
    Scene scene;
    scene_init(&scene);
    *world_runner =
        (WorldRunner){world_create(&scene), .scenario = world_def->scenario, world_def->record};
    world_runner->taken_pawn = PAWN_NONE;
    if (world_def->sim_version)
        world_runner->world->sim_version = world_def->sim_version;
    const InfluenceRows *recorded =
        world_def->record ? &world_def->record->episode.influences : NULL;
    if (recorded && recorded->count == 0)
        return error_input(error, "nothing in the store says which script built its world");

    if (recorded)
        array_for_each (row, recorded)
            world_runner->is_shared |= row->kind == INFLUENCE_JOIN;

    Params params = params_read(world_def->params);
    ScriptParam list[PARAMS_MAX];
    for (size_t i = 0; i < params.count; i++)
        list[i] = (ScriptParam){params.keys[i], params.values[i]};
    ScenarioCall call = {{world_runner, open_file},
                         recorded ? recorded->items[0].request.path : world_def->scenario->path,
                         world_def->seed,
                         list,
                         params.count,
                         world_def->is_savable};
    world_runner->host = script_host_create(world_runner->world, &call, error);
    params_free(&params);
    if (!world_runner->host && world_def->seed != 0)
        error_set(error, error->kind, "%s (seed %" PRId64 ")", error->message, world_def->seed);
    return world_runner->host != NULL;
}

void world_runner_forget_reloads(WorldRunner *world_runner)
{
    array_for_each (reload, &world_runner->reloads)
        asset_release(reload->source);
    array_free(&world_runner->reloads);
}

void world_runner_free(WorldRunner *world_runner)
{
    if (world_runner->host)
        script_host_destroy(world_runner->host);
    world_destroy(world_runner->world);
    world_runner_forget_reloads(world_runner);
    array_free(&world_runner->influences);
    asset_set_free(&world_runner->assets);
}

static bool uses_script(const WorldRunner *world_runner, const char *path)
{
    array_for_each (row, &world_runner->influences)
        if (row->kind == INFLUENCE_FILE && row->request.kind == ASSET_SCRIPT &&
            text_equal(row->request.path, path))
            return true;
    return false;
}

void world_runner_offer_reload(WorldRunner *world_runner, const char *path, Asset *source)
{
    if (!uses_script(world_runner, path) || world_runner->is_halted)
        return;
    Reload newest = {.source = asset_hold(source)};
    TEXT_COPY(newest.path, path);
    array_for_each (waiting, &world_runner->reloads) {
        if (text_equal(waiting->path, path)) {
            asset_release(waiting->source);
            *waiting = newest;
            return;
        }
    }
    array_push(&world_runner->reloads, newest);
}

// The host leaves a note of how it went.
static void reload(WorldRunner *world_runner, const char *path, Asset *source)
{
    AssetRequest request = {ASSET_SCRIPT};
    TEXT_COPY(request.path, path);
    record_influence(world_runner, INFLUENCE_RELOAD, &request, source);
    script_host_reload(world_runner->host, path, source, &(Error){0});
}

static void halt(WorldRunner *world_runner)
{
    world_runner->is_halted = true;
    record_influence(world_runner, INFLUENCE_HALT, &(AssetRequest){0}, NULL);
    script_host_halt_for_memory(world_runner->host);
}

static void record_pawn_influence(WorldRunner *world_runner, InfluenceKind kind, PawnId pawn)
{
    record_influence(world_runner, kind, &(AssetRequest){0}, NULL)->pawn = pawn;
}

PawnId world_runner_join(WorldRunner *world_runner)
{
    world_runner->is_shared = true;
    record_pawn_influence(world_runner, INFLUENCE_JOIN, (PawnId)world_runner->world->pawns.count);
    return world_join_pawn(world_runner->world);
}

void world_runner_enter(WorldRunner *world_runner, PawnId pawn)
{
    record_pawn_influence(world_runner, INFLUENCE_ENTER, pawn);
    world_enter_pawn(world_runner->world, pawn);
}

// Whatever the cause, so that the world does not depend on it.
void world_runner_leave(WorldRunner *world_runner, PawnId pawn)
{
    record_pawn_influence(world_runner, INFLUENCE_LEAVE, pawn);
    world_end_pawn(world_runner->world, pawn, END_MANUAL_ABORT);
}

void world_runner_step(WorldRunner *world_runner, const Input *inputs)
{
    array_for_each (waiting, &world_runner->reloads)
        reload(world_runner, waiting->path, waiting->source);
    world_runner_forget_reloads(world_runner);
    bool is_new = !world_runner->record || world_runner->taken_pawn != PAWN_NONE;
    if (is_new && !world_runner->is_halted && script_host_is_over_memory(world_runner->host))
        halt(world_runner);

    Action actions[WORLD_PAWNS_MAX];
    array_for_each (pawn, &world_runner->world->pawns) {
        actions[pawn->id] = inputs[pawn->id].action;
        world_set_rewind(world_runner->world, pawn->id, inputs[pawn->id].seen_world_frame);
    }
    world_step(world_runner->world, actions);
}

// Following a record, which may have been edited.

static bool is_running(const World *world, PawnId pawn)
{
    return (size_t)pawn < world->pawns.count && world->pawns.items[pawn].end_reason == END_NONE;
}

static void replay_influence(WorldRunner *world_runner, const InfluenceRow *row)
{
    const World *world = world_runner->world;
    Asset *source =
        row->kind == INFLUENCE_RELOAD ? recorded_asset(&world_runner->record->episode, row) : NULL;
    if (source && source->kind == ASSET_SCRIPT && uses_script(world_runner, row->request.path)) {
        reload(world_runner, row->request.path, source);
    } else if (row->kind == INFLUENCE_HALT && !world_runner->is_halted) {
        halt(world_runner);
    } else if (row->kind == INFLUENCE_JOIN && world->pawns.count < WORLD_PAWNS_MAX) {
        PawnId pawn = world_runner_join(world_runner);
        recorded_pawn_delegate_execute(&world_runner->on_recorded_pawn, &world->pawns.items[pawn]);
    } else if (row->kind == INFLUENCE_ENTER && is_running(world, row->pawn) &&
               world->pawns.items[row->pawn].is_waiting) {
        world_runner_enter(world_runner, row->pawn);
        recorded_pawn_delegate_execute(&world_runner->on_recorded_pawn,
                                       &world->pawns.items[row->pawn]);
    } else if (row->kind == INFLUENCE_LEAVE && is_running(world, row->pawn) &&
               row->pawn != world_runner->taken_pawn) {
        world_runner_leave(world_runner, row->pawn);
    }
}

// Returns a bit for each pawn that has one. `inputs` may be NULL.
static uint64_t next_recorded_inputs(WorldRunner *world_runner, Input *inputs)
{
    const RowBatch *rows = &world_runner->record->window.rows;
    int32_t frame = world_runner->world->frame + 1;
    uint64_t found = 0;
    for (size_t i = ROWS_LOWER_BOUND(&rows->actions, frame);
         i < rows->actions.count && rows->actions.items[i].world_frame == frame; i++) {
        const ActionRow *row = &rows->actions.items[i];
        Input input = {row->action, row->seen_world_frame};
        if (!is_running(world_runner->world, row->pawn) || !action_clamp(&input.action))
            continue;
        found |= UINT64_C(1) << row->pawn;
        if (inputs)
            inputs[row->pawn] = input;
    }
    return found;
}

void world_runner_follow_record(WorldRunner *world_runner)
{
    const InfluenceRows *rows = &world_runner->record->episode.influences;
    while (world_runner->record_taken < rows->count &&
           rows->items[world_runner->record_taken].world_frame <=
               world_frame_of_change(world_runner->world))
        replay_influence(world_runner, &rows->items[world_runner->record_taken++]);
    if (!world_runner->is_shared)
        return;
    uint64_t acting = next_recorded_inputs(world_runner, NULL);
    if (acting)
        world_runner->acted_frame = world_runner->world->frame + 1;
    for (PawnId id = 0; (size_t)id < world_runner->world->pawns.count; id++)
        if (is_running(world_runner->world, id) &&
            !world_runner->world->pawns.items[id].is_waiting && !(acting >> id & 1) &&
            id != world_runner->taken_pawn)
            world_runner_leave(world_runner, id);
}

void world_runner_take_recorded_inputs(WorldRunner *world_runner, Input *inputs)
{
    if (world_runner->record && world_runner->is_shared)
        next_recorded_inputs(world_runner, inputs);
}

int32_t world_runner_entry_frame(const WorldRunner *world_runner, PawnId pawn)
{
    if (!world_runner->record)
        return 0;
    array_for_each (row, &world_runner->record->episode.influences)
        if (row->kind == INFLUENCE_ENTER && row->pawn == pawn)
            return row->world_frame;
    return 0;
}

// A frame has an action, unless it only led up to the capture frame on which a pawn entered.
bool world_runner_is_past_record(const WorldRunner *world_runner)
{
    return world_runner->world->frame - world_runner->acted_frame >
           WORLD_PAWNS_MAX * CAPTURE_EVERY_MAX;
}
