#include "client/cli/training.h"
#include "client/dataset/export/webdataset.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

static const Usage USAGE = {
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

static void print_totals(const json_t *dataset, const char *out)
{
    const json_t *shards = json_object_get(dataset, "shards");
    const json_t *images = json_object_get(dataset, "images");
    const json_t *camera = json_object_get(images, "intrinsics");
    json_int_t samples = training_count(dataset, "sample_count"),
               every = training_count(images, "every");
    json_int_t shard_count = (json_int_t)json_array_size(shards), bytes = 0;
    for (size_t i = 0; i < json_array_size(shards); i++)
        bytes += training_count(json_array_get(shards, i), "bytes");

    printf("Wrote %lld sample%s in %lld shard%s to %s (%.1f MB)\n", samples, text_plural(samples),
           shard_count, text_plural(shard_count), out, (double)bytes / 1e6);
    printf("The images are %lldx%lld, every %lld frame%s; %lld drawn from the stored states\n",
           training_count(camera, "width"), training_count(camera, "height"), every,
           text_plural(every), training_count(dataset, "drawn_sample_count"));
}

bool cli_export_webdataset(Command *call, Error *error)
{
    ShardFormat format = {.sensors = SENSORS_STORED, .shard_samples = SHARD_SAMPLES_DEFAULT};
    const char *size = NULL, *sensors = NULL;
    int64_t every = 0;
    const Option own[] = {
        {"--size", "WxH", "image size (default: as recorded, or 320x180)", .text = &size},
        {"--every", "N", "frames from image to image (default: the frame_skip, as recorded, or 3)",
         .integer = &every, .min = 1, .max = CAPTURE_EVERY_MAX},
        {"--sensors", "LIST", "any of rgb,depth,segmentation (default rgb,depth)",
         .text = &sensors},
        {"--shard-samples", "N", "a shard takes episodes until it has this many (default 2000)",
         .integer = &format.shard_samples, .min = 1, .max = INT32_MAX},
        {0},
    };
    TrainingFlags flags;
    if (!command_parse(call, &USAGE, OPTION_TABLES(own, training_table(&flags)), error) ||
        (size && !capture_size_parse(size, &format.images, error)) ||
        (sensors && !sensors_parse(sensors, &format.sensors, error)))
        return false;
    format.images.every = (int32_t)every;

    TrainingExport export = {
        .command = "export webdataset",
        .format = &format,
        .write = write_shards,
        .print_totals = print_totals,
        .unit = "sample",
        .counts_key = "sample_counts",
    };
    return training_run(call, &flags, &export, error);
}
