#include "client/cli/selection.h"
#include "client/dataset/export/evidence.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace export evidence",
    "STORE OUT",
    "Writes a small folder that is fit to publish: the report, one episode with its video, the\n"
    "dataset's summary and SHA256SUMS. It has no local path, player's name, tag or settings.\n"
    "Data that has errors is refused.",
    "simtrace export evidence runs evidence --where \"mode = 'bot'\"",
    2,
    2,
};

static void print_result(Command *call, json_t *result)
{
    if (command_print_json(call, json_incref(result)))
        return;
    json_int_t episodes = json_integer_value(json_object_get(result, "episodes"));
    printf("Wrote evidence of %lld episode%s to %s (%.1f MB)\nThe sample is %s\n", episodes,
           text_plural(episodes), call->arguments.items[1],
           json_number_value(json_object_get(result, "bytes")) / 1e6,
           json_string_value(json_object_get(result, "sample_episode_id")));
    puts("It holds its scenario's scripts, meshes, parameters and prints as they are");
}

static bool export_from(Command *call, const Source *source, const EvidenceOptions *options,
                        Error *error)
{
    Output output;
    if (!output_open_folder(&output, call->arguments.items[1], "export evidence", error))
        return false;
    json_t *result = evidence_export(source, options, &output, error);
    bool ok = output_finish(&output, result != NULL, error);
    if (ok)
        print_result(call, result);
    json_decref(result);
    return ok;
}

bool cli_export_evidence(Command *call, Error *error)
{
    EpisodeFilter choice = {0};
    EvidenceOptions options = {0};
    const Option own[] = {
        WHERE_OPTION(choice),
        {"--episode", "ID", "the sample, or last (default: a short one that reached the goal)",
         .text = &options.episode},
        {"--no-video", NULL, "leave out the video, which needs ffmpeg", .flag = &options.no_video},
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;
    options.where = choice.where;
    Source source;
    bool ok = source_open_store(&source, call->arguments.items[0], choice, error) &&
              export_from(call, &source, &options, error);
    source_close(&source);
    return ok;
}
