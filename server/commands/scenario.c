// `offer`, and `scenario_file`. The second says what a new world of a scenario would get if it
// asked for a file, so that a command can compare that with what a stored episode got.
#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "server/commands/handlers.h"

static bool read_request(json_t *body, const char **scenario, AssetRequest *file, Error *error)
{
    const char *path, *kind_name;
    if (json_unpack(body, "{ss ss ss s?i}", "scenario", scenario, "path", &path, "asset_kind",
                    &kind_name, "mesh_options", &file->mesh_options) != 0)
        return error_input(error, "scenario_file needs the texts scenario, path and asset_kind");
    int kind = text_index(ASSET_KIND_NAMES, kind_name);
    if (kind < 0)
        return error_input(error, "asset_kind must be script, mesh or texture");
    file->kind = (AssetKind)kind;
    return user_text_copy(file->path, sizeof file->path, path, "path", error);
}

void command_scenario_file(CommandContext *context, Request *request)
{
    const char *name;
    AssetRequest file = {0};
    Error error;
    const Scenario *scenario = read_request(request->body, &name, &file, &error)
                                   ? scenario_registry_find(context->registry, name, &error)
                                   : NULL;
    if (!scenario) {
        request_fail(request, &error);
        return;
    }
    const Asset *asset = scenario->supply.open(scenario->supply.context, &file, &error);
    request_reply(request, json_pack("{ss sb}", "asset_id", asset ? asset->id : "", "is_main",
                                     text_equal(file.path, scenario->path)));
}

void command_offer(CommandContext *context, Request *request)
{
    scenario_registry_take_request(context->registry, request);
}
