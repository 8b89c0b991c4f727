#include "client/dataset/export/webdataset.h"

#include "client/dataset/export/features.h"
#include "client/dataset/export/sample_steps.h"
#include "client/dataset/export/sample_text.h"
#include "client/dataset/export/training_filter.h"
#include "client/dataset/split/split.h"
#include "proto/messages/recording_options.h"

// Which images

// What the episodes with images agree on. The rest is zero.
static CaptureSettings recorded_settings(const ExportPlan *plan)
{
    CaptureSettings first = {0}, shared = {0};
    array_for_each (entry, &plan->entries) {
        CaptureSettings own = entry->capture;
        if (entry->status != EXPORT_USED || own.every == 0)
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
static bool follow_frame_skip(const ExportPlan *plan, int32_t *every, Error *error)
{
    if (*every != 0)
        return true;
    const PlanEntry *first = NULL;
    array_for_each (entry, &plan->entries) {
        if (entry->status != EXPORT_USED)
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
static bool has_images(const ExportPlan *plan, const PlanEntry *entry, const ShardFormat *format,
                       Error *reason)
{
    LoadedEpisode loaded = {0};
    bool has = true;
    if (entry->is_foreign && source_read(plan->source, entry->name, &loaded)) {
        ImageRequest request = {&loaded, format->images, format->sensors, &format->rig};
        SampleSteps steps = sample_steps_start(entry, format->images.every);
        while (has && sample_steps_next_batch(&steps)) {
            request.frames = steps.observed.items;
            request.frame_count = steps.observed.count;
            has = frame_images_can_run(&request, reason);
        }
        sample_steps_free(&steps);
    }
    loaded_episode_free(&loaded);
    return has;
}

static void leave_out_unfit(ExportPlan *plan, const ShardFormat *format)
{
    array_for_each (entry, &plan->entries) {
        if (entry->status != EXPORT_USED)
            continue;
        Error reason;
        if (sample_steps_count(entry, format->images.every) == 0)
            export_plan_leave_out(plan, entry, EXPORT_FILLED, NULL);
        else if (!has_images(plan, entry, format, &reason))
            export_plan_leave_out(plan, entry, EXPORT_CANNOT_BE_DRAWN, reason.message);
    }
}

// Gives the episodes' own lens, which they must share, to each camera that has none.
static bool fill_in_lenses(const ExportPlan *plan, CameraRig *rig, Error *error)
{
    for (int i = 0; i < rig->count; i++)
        if (rig->mounts[i].lens.fov_deg == 0 &&
            !export_plan_find_camera(plan, false, &rig->mounts[i].lens, error))
            return false;
    return true;
}

// dataset.json

static int32_t newest_render_version(const ExportPlan *plan)
{
    int32_t newest = 0;
    array_for_each (entry, &plan->used)
        newest = MAX(newest, (*entry)->render_version);
    return newest;
}

static json_t *images_json(const ExportPlan *plan, const ShardFormat *format)
{
    CaptureSettings images = format->images;
    const CameraRig *rig = &format->rig;
    json_t *described = json_pack(
        "{so si si si sb si si si}", "sensors", frame_images_sensors_json(format->sensors), "every",
        images.every, "width", images.width, "height", images.height, "antialias",
        rig->mounts[0].antialias, "depth_max_cm", (int)DEPTH_RANGE_CM, "invalid_depth_value", 0,
        "render_version", newest_render_version(plan));
    json_t *cameras = rig->mounts[0].name[0] ? json_object() : NULL;
    for (const CameraMount *mount = rig->mounts; mount < rig->mounts + rig->count; mount++)
        json_object_set_new(cameras ? cameras : described, cameras ? mount->name : "intrinsics",
                            frame_images_intrinsics_json(mount->lens, images.width, images.height));
    if (cameras)
        json_object_set_new(described, "intrinsics_by_camera", cameras);
    return described;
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

static json_t *describe(const ExportPlan *plan, const ShardFormat *format, const Shards *shards)
{
    int64_t samples = 0, drawn = 0, by_split[SPLIT_COUNT] = {0};
    array_for_each (shard, shards) {
        samples += shard->samples;
        drawn += shard->samples_drawn;
        by_split[shard->split] += shard->samples;
    }
    json_t *split = export_plan_split_json(plan);
    json_object_set_new(split, "sample_counts", export_plan_split_counts_json(by_split));

    json_t *dataset = json_pack("{si ss}", "schema_version", SAMPLE_SCHEMA_VERSION, "dataset_type",
                                "simtrace_webdataset");
    export_plan_add_source_json(plan, dataset);
    const EpisodeSpec *spec = export_plan_spec(plan);
    features_add_names(dataset, &spec->buttons);
    if (spec->observations.count > 0)
        json_object_set_new(dataset, "observations", observation_set_to_json(&spec->observations));
    json_object_update_new(
        dataset, json_pack("{so sI sI so so}", "images", images_json(plan, format), "sample_count",
                           (json_int_t)samples, "drawn_sample_count", (json_int_t)drawn, "split",
                           split, "shards", shards_json(shards)));
    return dataset;
}

json_t *webdataset_export(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                          ShardFormat format, const Output *output, Error *error)
{
    if (!export_plan_scan(plan, source, options, CHECK_FOREIGN_IMAGES, error) ||
        !follow_frame_skip(plan, &format.images.every, error))
        return NULL;
    format.images = capture_settings_or(
        format.images, capture_settings_or(recorded_settings(plan), CAPTURE_DEFAULTS));
    if (!camera_rig_check_size(&format.rig, format.images.width, format.images.height, error))
        return NULL;
    leave_out_unfit(plan, &format);
    if (!export_plan_finish(plan, error) || !fill_in_lenses(plan, &format.rig, error))
        return NULL;

    Shards shards = shards_plan(plan, &format);
    json_t *dataset = shards_write(&shards, plan, &format, output, error)
                          ? describe(plan, &format, &shards)
                          : NULL;
    shards_free(&shards);
    if (dataset && export_plan_write_json(plan, dataset, output, error))
        return dataset;
    json_decref(dataset);
    return NULL;
}
