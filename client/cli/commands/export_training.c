// The commands that export for training: `export transitions`, `export webdataset` and `export
// video`.
#include <assert.h>
#include <inttypes.h>

#include "client/cli/camera_options.h"
#include "client/cli/commands/commands.h"
#include "client/cli/selection.h"
#include "client/dataset/export/transitions.h"
#include "client/dataset/export/video_dataset.h"
#include "client/dataset/export/webdataset.h"
#include "client/util/output_path_check.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

// What they share: their options, their steps and their summary.

typedef struct TrainingFlags {
    EpisodeFilter filter;
    TrainingOptions options;
    int rule, unit;
    Option table[12];
} TrainingFlags;

// Where an export goes. With the options' `is_one_part` there is no output.
typedef struct ExportTarget {
    const ExportCache *cache; // may be NULL
    const Output *output;
} ExportTarget;

typedef struct TrainingExport {
    const char *command; // "export transitions"
    const void *format;  // for `write`; may be NULL
    bool resumes;        // so it uses a cache, as any export in parts does

    const SampleFormat *samples; // for a dry run; NULL if the command has none

    // Fills the plan and the output's draft. Returns dataset.json, or NULL if it fails.
    json_t *(*write)(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                     const void *format, ExportTarget target, Error *error);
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
                {"--split-by", "UNIT", "seed (the default), or participant to keep people apart",
                 .choice = &flags->unit, .choices = SPLIT_UNIT_NAMES},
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

static const char *out_argument(const Command *call)
{
    return call->arguments.items[call->arguments.count - 1];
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
    export->print_totals(dataset, out_argument(call));
    print_splits(plan, json_object_get(json_object_get(dataset, "split"), export->counts_key),
                 export->unit);
}

static void print_part(Command *call, const TrainingExport *export, json_t *part)
{
    if (command_print_json(call, json_incref(part)))
        return;
    json_int_t count = training_count(part, "sample_count");
    printf("Part %lld has %lld %s%s. Once all %lld are written, run this without --part\n",
           training_count(part, "part"), count, export->unit, text_plural(count),
           training_count(part, "parts"));
}

static bool export_source(Command *call, const TrainingExport *export, const Source *source,
                          const TrainingOptions *options, Error *error)
{
    const char *out = out_argument(call);
    Output output;
    ExportCache cache;
    ExportTarget target = {export->resumes || options->parts > 0 ? &cache : NULL,
                           options->is_one_part ? NULL : &output};
    if (target.output && !output_open_folder(&output, out, export->command, error))
        return false;
    bool has_cache = target.cache && export_cache_open(&cache, out, options->is_one_part, error);
    ExportPlan plan = {0};
    json_t *result = has_cache || !target.cache
                         ? export->write(&plan, source, options, export->format, target, error)
                         : NULL;
    bool ok = target.output ? output_finish(&output, result != NULL, error) : result != NULL;
    log_faults(&plan);
    if (has_cache && export_cache_close(&cache, ok) && target.output)
        error_set(
            error, error->kind,
            "%s. What was finished is kept in %s. Run the same command to carry on, or delete "
            "that folder",
            error->message, cache.folder.text);
    else if (!ok && target.output)
        output_path_remove_empty_parents(output_path_parent(output.place),
                                         &output.existing_ancestor);
    if (ok && target.output)
        print_summary(call, export, &plan, result);
    else if (ok)
        print_part(call, export, result);
    json_decref(result);
    export_plan_free(&plan);
    return ok;
}

static void print_dry_run(Command *call, const TrainingExport *export, json_t *totals)
{
    if (command_print_json(call, json_incref(totals)))
        return;
    const json_t *images = json_object_get(totals, "images");
    json_int_t count = training_count(totals, "sample_count");
    json_int_t episodes = training_count(totals, "episode_count");
    json_int_t every = training_count(images, "every");
    printf("It would write %lld %s%s of %lld episode%s, at %lldx%lld and every %lld frame%s\n",
           count, export->unit, text_plural(count), episodes, text_plural(episodes),
           training_count(images, "width"), training_count(images, "height"), every,
           text_plural(every));
}

static bool dry_run(Command *call, const TrainingExport *export, const Source *source,
                    const TrainingOptions *options, Error *error)
{
    assert(export->samples); // the others have no --dry-run
    SampleFormat format = *export->samples;
    ExportPlan plan = {0};
    bool ok = sample_format_plan(&format, &plan, source, options, error);
    log_faults(&plan);
    json_t *totals = ok ? sample_format_totals_json(&format, &plan) : NULL;
    if (totals)
        print_dry_run(call, export, totals);
    json_decref(totals);
    export_plan_free(&plan);
    return ok;
}

// Exports the call's other arguments into its last, and tells the user what came of it.
static bool training_run(Command *call, const TrainingFlags *flags, const TrainingExport *export,
                         Error *error)
{
    TrainingOptions options = flags->options;
    options.rule = (SplitRule)flags->rule;
    options.split_unit = (SplitUnit)flags->unit;
    Source source;
    bool ok =
        source_open_all(&source, call->arguments.items, call->arguments.count - 1, flags->filter,
                        error) &&
        (options.is_dry_run ? dry_run : export_source)(call, export, &source, &options, error);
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
                           const void *format, ExportTarget target, Error *error)
{
    (void)format;
    json_t *dataset = transitions_export_with_plan(plan, source, options, target.output, error);
    explain_unseen_images(plan);
    return dataset;
}

static void print_transition_totals(const json_t *dataset, const char *out)
{
    json_int_t all = training_count(dataset, "transition_count");
    printf("Wrote %lld transition%s to %s, %lld with images\n", all, text_plural(all), out,
           training_count(dataset, "sensor_policy_sample_count"));
}

bool cli_export_transitions(Command *call, Error *error)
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

// What shards and videos share

#define PARTS_MAX 1000000

static bool parse_sample_flags(Command *call, const Usage *usage, const Option *own,
                               const char *default_sensors, TrainingFlags *flags,
                               SampleFormat *format, Error *error)
{
    const char *size = NULL, *sensors = default_sensors;
    SensorText sensor_help = sensors_help(default_sensors);
    int64_t every = 0, parts = 0, part = -1;
    const Option images[] = {
        {"--size", "WxH", "image size (default: as recorded, or 320x180)", .text = &size},
        {"--every", "N", "frames from image to image (default: the frame_skip, as recorded, or 3)",
         .integer = &every, .min = 1, .max = CAPTURE_EVERY_MAX},
        {"--sensors", "LIST", sensor_help.text, .text = &sensors},
        {0},
    };
    const Option division[] = {
        {"--parts", "N", "share the work among N runs with --part, or finish what they wrote",
         .integer = &parts, .min = 1, .max = PARTS_MAX},
        {"--part", "K", "write only this part, from 0", .integer = &part, .max = PARTS_MAX - 1},
        {"--dry-run", NULL, "only count the samples, and check no rows",
         .flag = &flags->options.is_dry_run},
        {0},
    };
    CameraOptions cameras;
    if (!command_parse(call, usage,
                       OPTION_TABLES(images, own, camera_options_table(&cameras),
                                     training_table(flags), division),
                       error) ||
        !camera_options_check(&cameras, error) ||
        (size && !capture_size_parse(size, &format->images, error)) ||
        !sensors_parse(sensors, &format->sensors, error))
        return false;
    if (part >= parts)
        return error_input(error, "--part counts from 0, and needs a larger --parts");
    format->images.every = (int32_t)every;
    format->rig = cameras.rig;
    flags->options.parts = parts;
    flags->options.part = part;
    flags->options.is_one_part = part >= 0;
    return true;
}

static void print_images(const json_t *dataset)
{
    const json_t *images = json_object_get(dataset, "images");
    json_int_t every = training_count(images, "every");
    printf("The images are %lldx%lld, every %lld frame%s; %lld drawn from the stored states\n",
           training_count(images, "width"), training_count(images, "height"), every,
           text_plural(every), training_count(dataset, "drawn_sample_count"));
}

// export webdataset

static const Usage WEBDATASET_USAGE = {
    "simtrace export webdataset",
    "SOURCE... OUT",
    "Writes tar shards by split into the folder OUT, for Python's `webdataset` and `datasets`.\n"
    "A sample has a frame's images and state, and every action up to the next image. Images that\n"
    "the source lacks, or has at another size, are drawn from the stored states.\n"
    "It replaces an earlier export there, and nothing else.",
    "simtrace export webdataset runs shards --size 128x128 --every 2",
    2,
    SIZE_MAX,
};

static json_t *write_shards(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                            const void *format, ExportTarget target, Error *error)
{
    return webdataset_export(plan, source, options, *(const ShardFormat *)format, target.cache,
                             target.output, error);
}

static void print_shard_totals(const json_t *dataset, const char *out)
{
    const json_t *shards = json_object_get(dataset, "shards");
    json_int_t samples = training_count(dataset, "sample_count");
    json_int_t shard_count = (json_int_t)json_array_size(shards), bytes = 0;
    for (size_t i = 0; i < json_array_size(shards); i++)
        bytes += training_count(json_array_get(shards, i), "bytes");

    printf("Wrote %lld sample%s in %lld shard%s to %s (%.1f MB)\n", samples, text_plural(samples),
           shard_count, text_plural(shard_count), out, (double)bytes / 1e6);
    print_images(dataset);
}

bool cli_export_webdataset(Command *call, Error *error)
{
    ShardFormat format = {.shard_samples = SHARD_SAMPLES_DEFAULT};
    const Option own[] = {
        {"--shard-samples", "N", "a shard takes episodes until it has this many (default 2000)",
         .integer = &format.shard_samples, .min = 1, .max = INT32_MAX},
        {0},
    };
    TrainingFlags flags;
    TrainingExport export = {
        .command = "export webdataset",
        .format = &format,
        .samples = &format.samples,
        .write = write_shards,
        .print_totals = print_shard_totals,
        .unit = "sample",
        .counts_key = "sample_counts",
    };
    return parse_sample_flags(call, &WEBDATASET_USAGE, own, "rgb,depth", &flags, &format.samples,
                              error) &&
           training_run(call, &flags, &export, error);
}

// export video

static const Usage VIDEO_USAGE = {
    "simtrace export video",
    "SOURCE... OUT",
    "Writes an MP4 of each episode's view into the folder OUT, by split, with a line of labels "
    "for\n"
    "each frame and a dataset card. Sensors of whole numbers, such as depth, become lossless "
    "videos.\n"
    "It needs ffmpeg. After a failure, run it again to carry on.\n"
    "It replaces an earlier export there, and nothing else.",
    "simtrace export video runs videos --size 640x360 --every 1",
    2,
    SIZE_MAX,
};

static json_t *write_videos(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                            const void *format, ExportTarget target, Error *error)
{
    return video_dataset_export(plan, source, options, *(const VideoFormat *)format, target.cache,
                                target.output, error);
}

static void print_video_totals(const json_t *dataset, const char *out)
{
    json_int_t frames = training_count(dataset, "sample_count");
    json_int_t episodes = training_count(dataset, "episode_count");
    json_int_t gaps = training_count(dataset, "gap_count");
    printf("Wrote %lld frame%s of %lld episode%s to %s (%.1f MB)\n", frames, text_plural(frames),
           episodes, text_plural(episodes), out, (double)training_count(dataset, "bytes") / 1e6);
    print_images(dataset);
    if (gaps > 0)
        printf("The videos skip ahead in %lld place%s, which the labels mark as after_gap\n", gaps,
               text_plural(gaps));
}

bool cli_export_video(Command *call, Error *error)
{
    VideoFormat format = {.crf = VIDEO_CRF_DEFAULT};
    const Option own[] = {
        {"--crf", "N", "H.264's quality, from 0, the best and largest, to 51 (default 18)",
         .integer = &format.crf, .max = VIDEO_CRF_MAX},
        {0},
    };
    TrainingFlags flags;
    TrainingExport export = {
        .command = "export video",
        .format = &format,
        .resumes = true,
        .samples = &format.samples,
        .write = write_videos,
        .print_totals = print_video_totals,
        .unit = "frame",
        .counts_key = "sample_counts",
    };
    return parse_sample_flags(call, &VIDEO_USAGE, own, "rgb", &flags, &format.samples, error) &&
           video_dataset_check(&format, error) && training_run(call, &flags, &export, error);
}
