// The `simtrace export` commands, with their table at the end. `export episodes` is in
// export_episodes.c, and those for training are in export_training.c.
#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/cli/episode_arg.h"
#include "client/cli/selection.h"
#include "client/dataset/evidence/evidence.h"
#include "client/dataset/transfer/bundler.h"
#include "client/util/atomic_output.h"
#include "common/base/log.h"
#include "common/base/text.h"

// export bundle

static const Usage BUNDLE_USAGE = {
    "simtrace export bundle",
    "SOURCE FILE [EPISODES]",
    "Writes episodes as one small file without images, for `simtrace import`. EPISODES is ids,\n"
    "last or --where, and all by default.",
    "simtrace export bundle runs goals.bundle --where success",
    2,
    SIZE_MAX,
};

static void print_bundle_result(Command *call, const BundleResult *result)
{
    const char *path = call->arguments.items[1];
    if (command_print_json(
            call,
            json_pack("{sI sI sI sI so}", "episodes", (json_int_t)result->episodes, "frames",
                      (json_int_t)result->frames, "bytes", (json_int_t)result->bytes, "images_lost",
                      (json_int_t)result->images_lost, "skipped", failures_json(&result->skipped))))
        return;
    printf("Wrote %" PRId64 " episode%s and %" PRId64 " frames to %s (%.2f MB)\n", result->episodes,
           text_plural(result->episodes), result->frames, path, (double)result->bytes / 1e6);
    if (result->skipped.count > 0)
        printf("Left out as invalid: %zu\n", result->skipped.count);
    if (result->images_lost > 0)
        printf("%" PRId64 " episode%s from another engine went without images, which cannot be "
               "drawn again.\nTo move those too, import the store or the folders themselves.\n",
               result->images_lost, text_plural(result->images_lost));
}

static bool write_bundle(Command *call, EpisodeFilter filter, BundleOptions options, Error *error)
{
    Source source;
    BundleResult result = {0};
    bool ok = source_open(&source, call->arguments.items[0], filter, error) &&
              bundler_run(&source, call->arguments.items[1], options, &result, error);
    if (ok)
        print_bundle_result(call, &result);
    failures_free(&result.skipped);
    source_close(&source);
    return ok;
}

static bool run_export_bundle(Command *call, Error *error)
{
    BundleOptions options = {0};
    const Option own[] = {
        {"--skip-invalid", NULL, "leave out invalid episodes", .flag = &options.skip_invalid},
        {"--drop-foreign-images", NULL, "bundle another engine's episodes without their images",
         .flag = &options.drop_foreign_images},
        {0},
    };
    Selection selection;
    EpisodeFilter filter;
    bool ok = command_parse(call, &BUNDLE_USAGE, OPTION_TABLES(selection_table(&selection), own),
                            error) &&
              selection_filter(&selection, call, 2, &filter, error) &&
              write_bundle(call, filter, options, error);
    selection_free(&selection);
    return ok;
}

// export evidence

static const Usage EVIDENCE_USAGE = {
    "simtrace export evidence",
    "STORE OUT",
    "Writes a small folder that is fit to publish: the report, one episode with its video, the\n"
    "dataset's summary and SHA256SUMS. It has no local path, player's name, tag or settings.\n"
    "Data that has errors is refused.",
    "simtrace export evidence runs evidence --where \"mode = 'bot'\"",
    2,
    2,
};

static void print_evidence_result(Command *call, json_t *result)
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

static bool write_evidence(Command *call, const Source *source, const EvidenceOptions *options,
                           Error *error)
{
    Output output;
    if (!output_open_folder(&output, call->arguments.items[1], "export evidence", error))
        return false;
    json_t *result = evidence_export(source, options, &output, error);
    bool ok = output_finish(&output, result != NULL, error);
    if (ok)
        print_evidence_result(call, result);
    json_decref(result);
    return ok;
}

static bool run_export_evidence(Command *call, Error *error)
{
    EpisodeFilter filter = {0};
    EvidenceOptions options = {0};
    const Option own[] = {
        WHERE_OPTION(filter),
        {"--episode", "ID", "the sample, or last (default: a short one that succeeded)",
         .text = &options.episode},
        FRAMES_OPTION(options.frames, "limit the sample's video and images to these frames"),
        {"--no-video", NULL, "leave out the video, which needs ffmpeg", .flag = &options.no_video},
        {0},
    };
    if (!command_parse(call, &EVIDENCE_USAGE, OPTION_TABLES(own), error) ||
        !frame_choice_parse(&options.frames, error))
        return false;
    options.where = filter.where;
    Source source;
    bool ok = source_open_store(&source, call->arguments.items[0], filter, error) &&
              write_evidence(call, &source, &options, error);
    source_close(&source);
    return ok;
}

const CommandEntry EXPORT_COMMANDS[] = {
    {"export episodes", cli_export_episodes, "write episode folders, as Unreal SimTrace does"},
    {"export transitions", cli_export_transitions, "write the training index"},
    {"export webdataset", cli_export_webdataset, "write tar shards by split"},
    {"export video", cli_export_video, "write MP4s by split, with labels for each frame"},
    {"export bundle", run_export_bundle, "write one small file without images"},
    {"export evidence", run_export_evidence, "write a small folder that is fit to publish"},
    {0},
};
