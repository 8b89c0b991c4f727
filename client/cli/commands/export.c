// The `simtrace export` commands, with their table at the end. `export episodes` is in
// export_episodes.c.
#include <inttypes.h>

#include "client/cli/camera_options.h"
#include "client/cli/commands/commands.h"
#include "client/cli/episode_arg.h"
#include "client/cli/selection.h"
#include "client/dataset/evidence/evidence.h"
#include "client/dataset/export/export_plan.h"
#include "client/dataset/export/transitions.h"
#include "client/dataset/export/webdataset.h"
#include "client/dataset/transfer/bundler.h"
#include "client/util/atomic_output.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

// Training exports
//
// What the commands that export for training share: their options, their steps and their summary.

typedef struct TrainingFlags {
    EpisodeFilter filter;
    TrainingOptions options;
    int rule;
    Option table[11];
} TrainingFlags;

typedef struct TrainingExport {
    const char *command; // "export transitions"
    const void *format;  // for `write`; may be NULL

    // Fills the plan and the output's draft. Returns dataset.json, or NULL if it fails.
    json_t *(*write)(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                     const void *format, const Output *output, Error *error);
    // Prints the lines that come before those of the splits.
    void (*print_totals)(const json_t *dataset, const char *out);
    const char *unit;       // "transition"
    const char *counts_key; // in the dataset's "split": the units in each
} TrainingExport;

static inline json_int_t training_count(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

#define FAULTS_LISTED_MAX 100

// Sets the defaults, and returns the table that fills the flags.
static const Option *training_table(TrainingFlags *flags)
{
    TrainingOptions *options = &flags->options;
    *flags = (TrainingFlags){
        .options.split_seed = SPLIT_SEED_DEFAULT,
        .rule = SPLIT_RULE_STABLE,
        .table =
            {
                {"--split", "RULE", "stable (the default: a seed keeps its split) or rank",
                 .choice = &flags->rule, .choices = SPLIT_RULE_NAMES},
                {"--split-seed", "N", "another N gives another division (default 20260731)",
                 .integer = &options->split_seed, .min = INT64_MIN, .max = INT64_MAX},
                {"--include-input-replay", NULL, "use replays too, which repeat their parents",
                 .flag = &options->filter.include_input_replay},
                {"--include-copied", NULL, "use the frames that branches copy from their parents",
                 .flag = &options->filter.include_copied},
                {"--include-filled", NULL,
                 "use the actions that the server filled in for late input",
                 .flag = &options->filter.include_filled},
                {"--include-uncounted", NULL,
                 "use a study's practice, interrupted and retried attempts",
                 .flag = &options->filter.include_uncounted},
                {"--include-script-errors", NULL, "use episodes in which a script failed",
                 .flag = &options->filter.include_script_errors},
                {"--include-other-pawns", NULL, "use the bots that filled an environment's match",
                 .flag = &options->filter.include_other_pawns},
                WHERE_OPTION(flags->filter),
                {"--skip-invalid", NULL, "leave invalid episodes out, and do not fail",
                 .flag = &options->skip_invalid},
                {0},
            },
    };
    return flags->table;
}

static void log_faults(const ExportPlan *plan)
{
    int64_t count = 0;
    array_for_each (entry, &plan->entries)
        if (entry->detail && count++ < FAULTS_LISTED_MAX)
            log_line("%s", entry->detail);
    if (count > FAULTS_LISTED_MAX)
        log_line("and %" PRId64 " more", count - FAULTS_LISTED_MAX);
}

static void print_splits(const ExportPlan *plan, const json_t *counts, const char *unit)
{
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        int64_t episodes = plan->split_counts[split];
        int64_t count = training_count(counts, SPLIT_NAMES[split]);
        printf("  %-11s %" PRId64 " episode%s, %" PRId64 " %s%s\n", SPLIT_NAMES[split], episodes,
               text_plural(episodes), count, unit, text_plural(count));
    }
    int64_t left_out = (int64_t)(plan->entries.count - plan->used.count);
    if (left_out > 0)
        printf("Left out %" PRId64 " episode%s: %s. See " LEFT_OUT_FILE "\n", left_out,
               text_plural(left_out), export_plan_count(plan).text);
    int64_t filled = 0;
    array_for_each (entry, &plan->used)
        filled += (*entry)->filled_left_out;
    if (filled > 0)
        printf("Left out each %s with one of %" PRId64
               " filled action%s. --include-filled keeps them\n",
               unit, filled, text_plural(filled));
}

static void print_summary(Command *call, const TrainingExport *export, const ExportPlan *plan,
                          json_t *dataset)
{
    json_object_set_new(dataset, "left_out", export_plan_left_out_json(plan));
    if (command_print_json(call, json_incref(dataset)))
        return;
    export->print_totals(dataset, call->arguments.items[1]);
    print_splits(plan, json_object_get(json_object_get(dataset, "split"), export->counts_key),
                 export->unit);
}

static bool export_source(Command *call, const TrainingExport *export, const Source *source,
                          const TrainingOptions *options, Error *error)
{
    Output output;
    if (!output_open_folder(&output, call->arguments.items[1], export->command, error))
        return false;
    ExportPlan plan = {0};
    json_t *dataset = export->write(&plan, source, options, export->format, &output, error);
    bool ok = output_finish(&output, dataset != NULL, error);
    log_faults(&plan);
    if (ok)
        print_summary(call, export, &plan, dataset);
    json_decref(dataset);
    export_plan_free(&plan);
    return ok;
}

// Exports the call's first argument into its second, and tells the user what came of it.
static bool training_run(Command *call, const TrainingFlags *flags, const TrainingExport *export,
                         Error *error)
{
    TrainingOptions options = flags->options;
    options.rule = (SplitRule)flags->rule;
    Source source;
    bool ok = source_open(&source, call->arguments.items[0], flags->filter, error) &&
              export_source(call, export, &source, &options, error);
    source_close(&source);
    return ok;
}

// export transitions

static const Usage TRANSITIONS_USAGE = {
    "simtrace export transitions",
    "SOURCE OUT",
    "Checks the episodes, and writes the training index into the folder OUT: a line for each pair\n"
    "of frames, with the state and images of the first and the action of the second.\n"
    "It replaces an earlier index there, and nothing else.",
    "simtrace export transitions runs index --where success",
    2,
    2,
};

static void explain_unseen_images(const ExportPlan *plan)
{
    array_for_each (entry, &plan->used) {
        if ((*entry)->capture.every > 1 && (*entry)->spans.items[0].frame_skip > 1) {
            log_line(
                "sensor_policy.jsonl has only the stored images that a policy with a frame_skip "
                "saw. For all that it saw, use `simtrace export webdataset`, or first `simtrace "
                "recapture STORE --capture-every 1`");
            return;
        }
    }
}

static json_t *write_index(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                           const void *format, const Output *output, Error *error)
{
    (void)format;
    json_t *dataset = transitions_export_with_plan(plan, source, options, output, error);
    explain_unseen_images(plan);
    return dataset;
}

static void print_transition_totals(const json_t *dataset, const char *out)
{
    json_int_t all = training_count(dataset, "transition_count");
    printf("Wrote %lld transition%s to %s, %lld with images\n", all, text_plural(all), out,
           training_count(dataset, "sensor_policy_sample_count"));
}

static bool run_export_transitions(Command *call, Error *error)
{
    TrainingFlags flags;
    TrainingExport export = {
        .command = "export transitions",
        .write = write_index,
        .print_totals = print_transition_totals,
        .unit = "transition",
        .counts_key = "transition_counts",
    };
    return command_parse(call, &TRANSITIONS_USAGE, OPTION_TABLES(training_table(&flags)), error) &&
           training_run(call, &flags, &export, error);
}

// export webdataset

static const Usage WEBDATASET_USAGE = {
    "simtrace export webdataset",
    "SOURCE OUT",
    "Writes tar shards by split into the folder OUT, for the `webdataset` Python package.\n"
    "A sample has a frame's images and state, and every action up to the next image. Images that\n"
    "the source lacks, or has at another size, are drawn from the stored states.\n"
    "It replaces an earlier export there, and nothing else.",
    "simtrace export webdataset runs shards --size 128x128 --every 2",
    2,
    2,
};

static json_t *write_shards(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                            const void *format, const Output *output, Error *error)
{
    return webdataset_export(plan, source, options, *(const ShardFormat *)format, output, error);
}

static void print_shard_totals(const json_t *dataset, const char *out)
{
    const json_t *shards = json_object_get(dataset, "shards");
    const json_t *images = json_object_get(dataset, "images");
    json_int_t samples = training_count(dataset, "sample_count"),
               every = training_count(images, "every");
    json_int_t shard_count = (json_int_t)json_array_size(shards), bytes = 0;
    for (size_t i = 0; i < json_array_size(shards); i++)
        bytes += training_count(json_array_get(shards, i), "bytes");

    printf("Wrote %lld sample%s in %lld shard%s to %s (%.1f MB)\n", samples, text_plural(samples),
           shard_count, text_plural(shard_count), out, (double)bytes / 1e6);
    printf("The images are %lldx%lld, every %lld frame%s; %lld drawn from the stored states\n",
           training_count(images, "width"), training_count(images, "height"), every,
           text_plural(every), training_count(dataset, "drawn_sample_count"));
}

static bool run_export_webdataset(Command *call, Error *error)
{
    ShardFormat format = {.sensors = SENSORS_STORED, .shard_samples = SHARD_SAMPLES_DEFAULT};
    const char *size = NULL, *sensors = NULL;
    SensorText sensor_help = sensors_help("rgb,depth");
    int64_t every = 0;
    const Option own[] = {
        {"--size", "WxH", "image size (default: as recorded, or 320x180)", .text = &size},
        {"--every", "N", "frames from image to image (default: the frame_skip, as recorded, or 3)",
         .integer = &every, .min = 1, .max = CAPTURE_EVERY_MAX},
        {"--sensors", "LIST", sensor_help.text, .text = &sensors},
        {"--shard-samples", "N", "a shard takes episodes until it has this many (default 2000)",
         .integer = &format.shard_samples, .min = 1, .max = INT32_MAX},
        {0},
    };
    TrainingFlags flags;
    CameraOptions cameras;
    if (!command_parse(call, &WEBDATASET_USAGE,
                       OPTION_TABLES(own, camera_options_table(&cameras), training_table(&flags)),
                       error) ||
        !camera_options_check(&cameras, error) ||
        (size && !capture_size_parse(size, &format.images, error)) ||
        (sensors && !sensors_parse(sensors, &format.sensors, error)))
        return false;
    format.images.every = (int32_t)every;
    format.rig = cameras.rig;

    TrainingExport export = {
        .command = "export webdataset",
        .format = &format,
        .write = write_shards,
        .print_totals = print_shard_totals,
        .unit = "sample",
        .counts_key = "sample_counts",
    };
    return training_run(call, &flags, &export, error);
}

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
    {"export transitions", run_export_transitions, "write the training index"},
    {"export webdataset", run_export_webdataset, "write tar shards by split"},
    {"export bundle", run_export_bundle, "write one small file without images"},
    {"export evidence", run_export_evidence, "write a small folder that is fit to publish"},
    {0},
};
