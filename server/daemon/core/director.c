#include "server/daemon/core/director.h"

#include "common/asset/holding.h"
#include "common/base/text.h"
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
    const InfluenceRows *recorded = blueprint->record ? &blueprint->record->rows.influences : NULL;
    if (recorded && recorded->count == 0)
        return error_input(error, "nothing in the store says which script built its world");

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
        if (row->request.kind == ASSET_SCRIPT && text_equal(row->request.path, path))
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

static void follow_record(Director *director)
{
    const InfluenceRows *rows = &director->record->rows.influences;
    for (; director->record_taken < rows->count; director->record_taken++) {
        const InfluenceRow *row = &rows->items[director->record_taken];
        if (row->world_frame > world_frame_of_change(director->world))
            return;
        Asset *source =
            row->kind == INFLUENCE_RELOAD ? recorded_asset(director->record, row) : NULL;
        if (source && source->kind == ASSET_SCRIPT && uses_script(director, row->request.path))
            reload(director, row->request.path, source);
        else if (row->kind == INFLUENCE_HALT)
            halt(director);
    }
}

void director_before_step(Director *director)
{
    if (director->record) {
        follow_record(director);
        return;
    }
    array_for_each (waiting, &director->reloads)
        reload(director, waiting->path, waiting->source);
    forget_reloads(director);
    if (!director->is_halted && script_host_is_over_memory(director->host))
        halt(director);
}
