#include "server/daemon/core/director.h"

#include <inttypes.h>

#include "common/asset/holding.h"
#include "common/base/text.h"
#include "proto/limits.h"
#include "proto/params.h"

static InfluenceRow *write_down(Director *director, InfluenceKind kind, const AssetRequest *request,
                                Asset *asset)
{
    InfluenceRow row = {(int32_t)director->influences.count, world_frame_of_change(director->world),
                        kind, *request};
    if (asset) {
        TEXT_COPY(row.asset_id, asset->id);
        asset_set_add(&director->assets, asset);
    }
    array_push(&director->influences, row);
    return &director->influences.items[row.sequence];
}

static Asset *recorded_asset(const Episode *record, const InfluenceRow *row)
{
    Asset *asset = asset_set_find(&record->assets, row->asset_id);
    return asset && asset->kind == row->request.kind ? asset : NULL;
}

static Asset *open_recorded(const Episode *record, const AssetRequest *request, Error *error)
{
    array_for_each (row, &record->rows.influences) {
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
    Director *director = context;
    if (director->influences.count >= WORLD_FILES_MAX) {
        error_set(error, ERROR_INPUT, "a world may use %d files and reloads", WORLD_FILES_MAX);
        return NULL;
    }
    const Scenario *scenario = director->scenario;
    Asset *asset = scenario ? scenario->supply.open(scenario->supply.context, request, error)
                            : open_recorded(director->record, request, error);
    if (asset && !asset_set_find(&director->assets, asset->id) &&
        asset_set_bytes(&director->assets) + (int64_t)asset->bytes.count > WORLD_ASSETS_MAX_BYTES) {
        error_set(error, ERROR_INPUT, "%s: a world's files may take %lld MiB in all", request->path,
                  WORLD_ASSETS_MAX_BYTES >> 20);
        asset = NULL;
    }
    InfluenceRow *row = write_down(director, INFLUENCE_FILE, request, asset);
    if (!asset) {
        // The script sees the message as it is stored, because a replay will.
        TEXT_COPY(row->error, error->message);
        text_make_printable(row->error);
        error_set(error, ERROR_INPUT, "%s", row->error);
    }
    return asset;
}

bool director_build(Director *director, const Blueprint *blueprint, Error *error)
{
    Scene scene;
    scene_init(&scene);
    *director =
        (Director){world_create(&scene), .scenario = blueprint->scenario, blueprint->record};
    director->taken_pawn = PAWN_NONE;
    if (blueprint->sim_version)
        director->world->sim_version = blueprint->sim_version;
    const InfluenceRows *recorded = blueprint->record ? &blueprint->record->rows.influences : NULL;
    if (recorded && recorded->count == 0)
        return error_input(error, "nothing in the store says which script built its world");

    if (recorded)
        array_for_each (row, recorded)
            director->is_shared |= row->kind == INFLUENCE_JOIN;

    Params params = params_read(blueprint->params);
    ScriptParam list[PARAMS_MAX];
    for (size_t i = 0; i < params.count; i++)
        list[i] = (ScriptParam){params.keys[i], params.values[i]};
    ScenarioCall call = {{director, open_file},
                         recorded ? recorded->items[0].request.path : blueprint->scenario->path,
                         blueprint->seed,
                         list,
                         params.count};
    director->host = script_host_create(director->world, &call, error);
    params_free(&params);
    if (!director->host && blueprint->seed != 0)
        error_set(error, error->kind, "%s (seed %" PRId64 ")", error->message, blueprint->seed);
    return director->host != NULL;
}

static void forget_reloads(Director *director)
{
    array_for_each (reload, &director->reloads)
        asset_release(reload->source);
    array_free(&director->reloads);
}

void director_free(Director *director)
{
    if (director->host)
        script_host_destroy(director->host);
    world_destroy(director->world);
    forget_reloads(director);
    array_free(&director->influences);
    asset_set_free(&director->assets);
}

static bool uses_script(const Director *director, const char *path)
{
    array_for_each (row, &director->influences)
        if (row->kind == INFLUENCE_FILE && row->request.kind == ASSET_SCRIPT &&
            text_equal(row->request.path, path))
            return true;
    return false;
}

void director_offer_reload(Director *director, const char *path, Asset *source)
{
    if (!uses_script(director, path) || director->is_halted)
        return;
    Reload newest = {.source = asset_hold(source)};
    TEXT_COPY(newest.path, path);
    array_for_each (waiting, &director->reloads) {
        if (text_equal(waiting->path, path)) {
            asset_release(waiting->source);
            *waiting = newest;
            return;
        }
    }
    array_push(&director->reloads, newest);
}

// The host leaves a note of how it went.
static void reload(Director *director, const char *path, Asset *source)
{
    AssetRequest request = {ASSET_SCRIPT};
    TEXT_COPY(request.path, path);
    write_down(director, INFLUENCE_RELOAD, &request, source);
    script_host_reload(director->host, path, source, &(Error){0});
}

static void halt(Director *director)
{
    director->is_halted = true;
    write_down(director, INFLUENCE_HALT, &(AssetRequest){0}, NULL);
    script_host_halt_for_memory(director->host);
}

static void write_down_pawn(Director *director, InfluenceKind kind, PawnId pawn)
{
    write_down(director, kind, &(AssetRequest){0}, NULL)->pawn = pawn;
}

PawnId director_join(Director *director)
{
    director->is_shared = true;
    write_down_pawn(director, INFLUENCE_JOIN, (PawnId)director->world->pawns.count);
    return world_join_pawn(director->world);
}

void director_enter(Director *director, PawnId pawn)
{
    write_down_pawn(director, INFLUENCE_ENTER, pawn);
    world_enter_pawn(director->world, pawn);
}

// Whatever the cause, so that the world does not depend on it.
void director_leave(Director *director, PawnId pawn)
{
    write_down_pawn(director, INFLUENCE_LEAVE, pawn);
    world_end_pawn(director->world, pawn, END_MANUAL_ABORT);
}

void director_step(Director *director, const Input *inputs)
{
    array_for_each (waiting, &director->reloads)
        reload(director, waiting->path, waiting->source);
    forget_reloads(director);
    bool is_new = !director->record || director->taken_pawn != PAWN_NONE;
    if (is_new && !director->is_halted && script_host_is_over_memory(director->host))
        halt(director);

    Action actions[WORLD_PAWNS_MAX];
    array_for_each (pawn, &director->world->pawns) {
        actions[pawn->id] = inputs[pawn->id].action;
        world_set_rewind(director->world, pawn->id, inputs[pawn->id].seen_world_frame);
    }
    world_step(director->world, actions);
}

// Following a record, which may have been edited.

static bool is_running(const World *world, PawnId pawn)
{
    return (size_t)pawn < world->pawns.count && world->pawns.items[pawn].end_reason == END_NONE;
}

static void repeat_influence(Director *director, const InfluenceRow *row)
{
    const World *world = director->world;
    Asset *source = row->kind == INFLUENCE_RELOAD ? recorded_asset(director->record, row) : NULL;
    if (source && source->kind == ASSET_SCRIPT && uses_script(director, row->request.path)) {
        reload(director, row->request.path, source);
    } else if (row->kind == INFLUENCE_HALT && !director->is_halted) {
        halt(director);
    } else if (row->kind == INFLUENCE_JOIN && world->pawns.count < WORLD_PAWNS_MAX) {
        PawnId pawn = director_join(director);
        recorded_pawn_delegate_execute(&director->on_recorded_pawn, &world->pawns.items[pawn]);
    } else if (row->kind == INFLUENCE_ENTER && is_running(world, row->pawn) &&
               world->pawns.items[row->pawn].is_waiting) {
        director_enter(director, row->pawn);
        recorded_pawn_delegate_execute(&director->on_recorded_pawn, &world->pawns.items[row->pawn]);
    } else if (row->kind == INFLUENCE_LEAVE && is_running(world, row->pawn) &&
               row->pawn != director->taken_pawn) {
        director_leave(director, row->pawn);
    }
}

// Returns a bit for each pawn that has one. `inputs` may be NULL.
static uint64_t next_recorded_inputs(Director *director, Input *inputs)
{
    const RowBatch *rows = &director->record->rows;
    int32_t frame = director->world->frame + 1;
    while (director->actions_taken < rows->actions.count &&
           rows->actions.items[director->actions_taken].world_frame < frame)
        director->actions_taken++;
    uint64_t found = 0;
    for (size_t i = director->actions_taken;
         i < rows->actions.count && rows->actions.items[i].world_frame == frame; i++) {
        const ActionRow *row = &rows->actions.items[i];
        Input input = {.seen_world_frame = row->seen_world_frame};
        if (!is_running(director->world, row->pawn) ||
            !recorded_action_to(&row->action, &input.action))
            continue;
        found |= UINT64_C(1) << row->pawn;
        if (inputs)
            inputs[row->pawn] = input;
    }
    return found;
}

void director_follow_record(Director *director)
{
    const InfluenceRows *rows = &director->record->rows.influences;
    while (director->record_taken < rows->count &&
           rows->items[director->record_taken].world_frame <=
               world_frame_of_change(director->world))
        repeat_influence(director, &rows->items[director->record_taken++]);
    if (!director->is_shared)
        return;
    uint64_t acting = next_recorded_inputs(director, NULL);
    for (PawnId id = 0; (size_t)id < director->world->pawns.count; id++)
        if (is_running(director->world, id) && !director->world->pawns.items[id].is_waiting &&
            !(acting >> id & 1) && id != director->taken_pawn)
            director_leave(director, id);
}

void director_take_recorded_inputs(Director *director, Input *inputs)
{
    if (director->record && director->is_shared)
        next_recorded_inputs(director, inputs);
}

int32_t director_entry_frame(const Director *director, PawnId pawn)
{
    if (!director->record)
        return 0;
    // A frame has an action, unless it only led up to the capture frame on which a pawn entered.
    const RowBatch *rows = &director->record->rows;
    int64_t latest = (int64_t)rows->actions.count + (int64_t)WORLD_PAWNS_MAX * CAPTURE_EVERY_MAX;
    array_for_each (row, &rows->influences)
        if (row->kind == INFLUENCE_ENTER && row->pawn == pawn)
            return (int32_t)MIN(row->world_frame, latest);
    return 0;
}
