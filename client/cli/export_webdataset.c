#include "client/cli/training.h"
#include "client/dataset/export/webdataset.h"
#include "common/base/text.h"
#include "proto/limits.h"
#include "proto/recording_options.h"

static const Usage USAGE = {
    "simtrace export webdataset",
    "STORE OUT",
    "Writes tar shards by split into the folder OUT, for the `webdataset` Python package. A "
    "sample\n"
    "has a frame's images and state, and every action up to the next image. Images that the store\n"
    "lacks, or has at another size, are drawn from the stored states.\n"
    "It replaces an earlier export there, and nothing else.",
    "simtrace export webdataset runs shards --size 128x128 --every 2",
    2,
    2,
};

static json_int_t count_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void print_summary(Call *call, const Roster *roster, json_t *dataset)
{
    if (training_print_json(call, roster, json_copy(dataset)))
        return;
    const json_t *shards = json_object_get(dataset, "shards");
    const json_t *images = json_object_get(dataset, "images");
    const json_t *camera = json_object_get(images, "intrinsics");
    json_int_t samples = count_of(dataset, "sample_count"), every = count_of(images, "every");
    json_int_t shard_count = (json_int_t)json_array_size(shards), bytes = 0;
    for (size_t i = 0; i < json_array_size(shards); i++)
        bytes += count_of(json_array_get(shards, i), "bytes");

    printf("Wrote %lld sample%s in %lld shard%s to %s (%.1f MB)\n", samples, text_plural(samples),
           shard_count, text_plural(shard_count), call->arguments.items[1], (double)bytes / 1e6);
    printf("The images are %lldx%lld, every %lld frame%s; %lld drawn from the stored states\n",
           count_of(camera, "width"), count_of(camera, "height"), every, text_plural(every),
           count_of(dataset, "drawn_sample_count"));
    training_print_splits(
        roster, json_object_get(json_object_get(dataset, "split"), "sample_counts"), "sample");
}

static bool export_shards(Call *call, const Source *source, TrainingOptions options,
                          ShardFormat format, Error *error)
{
    Output output;
    if (!output_open_folder(&output, call->arguments.items[1], "export webdataset", error))
        return false;
    Roster roster = {0};
    json_t *dataset = webdataset_export(&roster, source, &options, format, &output, error);
    bool ok = output_finish(&output, dataset != NULL, error);
    training_log_faults(&roster);
    if (ok)
        print_summary(call, &roster, dataset);
    json_decref(dataset);
    roster_free(&roster);
    return ok;
}

bool cli_export_webdataset(Call *call, Error *error)
{
    ShardFormat format = {.sensors = SENSORS_STORED, .shard_samples = SHARD_SAMPLES_DEFAULT};
    const char *size = NULL, *sensors = NULL;
    int64_t every = 0;
    const Option own[] = {
        {"--size", "WxH", "image size (default: as recorded, or 320x180)", .text = &size},
        {"--every", "N", "frames from one image to the next (default: as recorded, or 3)",
         .integer = &every, .min = 1, .max = CAPTURE_EVERY_MAX},
        {"--sensors", "LIST", "any of rgb,depth,segmentation (default rgb,depth)",
         .text = &sensors},
        {"--shard-samples", "N", "a shard takes episodes until it has this many (default 2000)",
         .integer = &format.shard_samples, .min = 1, .max = INT32_MAX},
        {0},
    };
    TrainingFlags flags;
    if (!call_parse(call, &USAGE, OPTION_TABLES(own, training_table(&flags)), error) ||
        (size && !capture_size_parse(size, &format.images, error)) ||
        (sensors && !sensors_parse(sensors, &format.sensors, error)))
        return false;
    format.images.every = (int32_t)every;

    Source source;
    bool ok = source_open(&source, call->arguments.items[0], flags.choice, error) &&
              export_shards(call, &source, training_options(&flags), format, error);
    source_close(&source);
    return ok;
}
