#include "client/dataset/export/webdataset.h"

#include "client/dataset/export/features.h"
#include "client/dataset/export/roster_json.h"
#include "client/dataset/export/sample_steps.h"
#include "client/dataset/export/sample_text.h"
#include "common/render/renderer.h"
#include "proto/recording_options.h"

// Which images

// What the episodes with images agree on. The rest is zero.
static CaptureSettings recorded_settings(const Roster *roster)
{
    CaptureSettings first = {0}, shared = {0};
    array_for_each (entry, &roster->entries) {
        CaptureSettings own = entry->capture;
        if (entry->verdict != VERDICT_USED || own.every == 0)
            continue;
        if (first.every == 0)
            first = shared = own;
        if (own.width != first.width || own.height != first.height)
            shared.width = shared.height = 0;
        if (own.every != first.every)
            shared.every = 0;
    }
    return shared;
}

// A stride of zero becomes the frame skip, if the actions were played with one.
static bool follow_frame_skip(const Roster *roster, int32_t *every, Error *error)
{
    if (*every != 0)
        return true;
    const RosterEntry *first = NULL;
    array_for_each (entry, &roster->entries) {
        if (entry->verdict != VERDICT_USED)
            continue;
        first = first ? first : entry;
        int32_t skip = first->spans.items[0].frame_skip;
        array_for_each (span, &entry->spans)
            if (span->frame_skip != skip)
                return error_input(error,
                                   "%s was played with a frame_skip of %d and %s with %d, so no "
                                   "stride suits both. Choose episodes with --where \"settings ->> "
                                   "'frame_skip' = %d\", or give --every",
                                   first->name, skip, entry->name, span->frame_skip,
                                   MAX(skip, span->frame_skip));
        *every = skip > 1 ? skip : 0;
    }
    return true;
}

// Another engine's episode has only the images that it came with.
static bool has_images(const Roster *roster, const RosterEntry *entry, const ShardFormat *format,
                       const FrameNumbers *frames, Error *reason)
{
    Reading reading = {0};
    Projection projection = {&reading, format->images, format->sensors, .frames = frames->items,
                             .frame_count = frames->count};
    bool has = !entry->is_foreign || !source_read(roster->source, entry->name, &reading) ||
               projector_can_run(&projection, reason);
    reading_free(&reading);
    return has;
}

static void leave_out_unfit(Roster *roster, const ShardFormat *format)
{
    array_for_each (entry, &roster->entries) {
        if (entry->verdict != VERDICT_USED)
            continue;
        SampleSteps steps = sample_steps(&entry->spans, entry->frame_count, format->images.every);
        Error reason;
        if (steps.observed.count == 0)
            roster_leave_out(roster, entry, VERDICT_FILLED, NULL);
        else if (!has_images(roster, entry, format, &steps.observed, &reason))
            roster_leave_out(roster, entry, VERDICT_CANNOT_BE_DRAWN, reason.message);
        sample_steps_free(&steps);
    }
}

// dataset.json

static int32_t newest_render_version(const Roster *roster)
{
    int32_t newest = 0;
    array_for_each (entry, &roster->used)
        newest = MAX(newest, (*entry)->render_version);
    return newest;
}

static json_t *images_json(const Roster *roster, const ShardFormat *format)
{
    CaptureSettings images = format->images;
    json_t *sensors = json_array();
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (format->sensors & SENSOR_BIT(sensor))
            json_array_append_new(sensors, json_string(SENSOR_NAMES[sensor]));
    return json_pack("{so si so si si si}", "sensors", sensors, "every", images.every, "intrinsics",
                     projector_intrinsics_json(images.width, images.height), "depth_max_cm",
                     (int)DEPTH_RANGE_CM, "invalid_depth_value", 0, "render_version",
                     newest_render_version(roster));
}

static json_t *shards_json(const Shards *shards)
{
    json_t *list = json_array();
    array_for_each (shard, shards)
        json_array_append_new(list, json_pack("{ss ss sI sI sI ss}", "name", shard->name, "split",
                                              SPLIT_NAMES[shard->split], "episode_count",
                                              (json_int_t)shard->entries.count, "sample_count",
                                              (json_int_t)shard->samples, "bytes",
                                              (json_int_t)shard->size_bytes, "sha256",
                                              shard->sha256.text));
    return list;
}

static json_t *describe(const Roster *roster, const ShardFormat *format, const Shards *shards)
{
    int64_t samples = 0, drawn = 0, by_split[SPLIT_COUNT] = {0};
    array_for_each (shard, shards) {
        samples += shard->samples;
        drawn += shard->samples_drawn;
        by_split[shard->split] += shard->samples;
    }
    json_t *split = roster_json_split(roster);
    json_object_set_new(split, "sample_counts", roster_json_split_counts(by_split));

    json_t *dataset = json_pack("{si ss}", "schema_version", SAMPLE_SCHEMA_VERSION, "dataset_type",
                                "simtrace_webdataset");
    roster_json_add_source(roster, dataset);
    features_add_names(dataset);
    json_object_update_new(
        dataset, json_pack("{so sI sI so so}", "images", images_json(roster, format),
                           "sample_count", (json_int_t)samples, "drawn_sample_count",
                           (json_int_t)drawn, "split", split, "shards", shards_json(shards)));
    return dataset;
}

json_t *webdataset_export(Roster *roster, const Source *source, const TrainingOptions *options,
                          ShardFormat format, const Output *output, Error *error)
{
    if (!roster_survey(roster, source, options, CHECK_FOREIGN_IMAGES, error) ||
        !follow_frame_skip(roster, &format.images.every, error))
        return NULL;
    format.images = capture_settings_or(
        format.images, capture_settings_or(recorded_settings(roster), CAPTURE_DEFAULTS));
    leave_out_unfit(roster, &format);
    if (!roster_settle(roster, error))
        return NULL;

    Shards shards = shards_plan(roster, &format);
    json_t *dataset = shards_write(&shards, roster, &format, output, error)
                          ? describe(roster, &format, &shards)
                          : NULL;
    shards_free(&shards);
    if (dataset && roster_json_write(roster, dataset, output, error))
        return dataset;
    json_decref(dataset);
    return NULL;
}
