#include "client/dataset/export/sample_format.h"

#include <inttypes.h>

#include "build_info.h"
#include "client/dataset/draw/frame_images.h"
#include "client/dataset/export/features.h"
#include "client/dataset/export/sample_steps.h"
#include "proto/messages/recording_options.h"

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
static bool has_images(const ExportPlan *plan, const PlanEntry *entry, const SampleFormat *format,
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

static void leave_out_unfit(ExportPlan *plan, const SampleFormat *format)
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

bool sample_format_plan(SampleFormat *format, ExportPlan *plan, const Source *source,
                        const TrainingOptions *options, Error *error)
{
    if (!export_plan_scan(plan, source, options, CHECK_FOREIGN_IMAGES, error) ||
        !follow_frame_skip(plan, &format->images.every, error))
        return false;
    format->images = capture_settings_or(
        format->images, capture_settings_or(recorded_settings(plan), CAPTURE_DEFAULTS));
    if (!camera_rig_check_size(&format->rig, format->images.width, format->images.height, error))
        return false;
    leave_out_unfit(plan, format);
    return export_plan_finish(plan, error) && fill_in_lenses(plan, &format->rig, error);
}

Sha256Text sample_format_digest(const SampleFormat *format, const char *variant,
                                const PlanEntry *const *entries, size_t count)
{
    Bytes text = {0};
    CaptureSettings images = format->images;
    bytes_format(&text, "%s %s %dx%d/%d %u\n", BUILD_REVISION, variant, images.width, images.height,
                 images.every, format->sensors);
    for (int i = 0; i < format->rig.count; i++) {
        const CameraMount *mount = &format->rig.mounts[i];
        Camera pose = mount->pose;
        bytes_format(&text, "%s %a %d %d %a %a %a %a %a %a\n", mount->name, mount->lens.fov_deg,
                     (int)mount->follow, mount->antialias, pose.position_cm.x, pose.position_cm.y,
                     pose.position_cm.z, pose.pitch_deg, pose.yaw_deg, pose.roll_deg);
    }
    for (size_t i = 0; i < count; i++) {
        const PlanEntry *entry = entries[i];
        bytes_format(&text, "%s %" PRIx64 " %d %d %d\n", entry->name, entry->fingerprint,
                     (int)entry->placement.split, entry->render_version,
                     entry->is_foreign && format->unknown_reward_is_nan);
        array_for_each (span, &entry->spans)
            bytes_format(&text, "%d %d %d %d\n", span->first, span->last, span->origin,
                         span->frame_skip);
    }
    Sha256Text digest = sha256_of(bytes_span(&text));
    array_free(&text);
    return digest;
}

// dataset.json

static int32_t newest_render_version(const ExportPlan *plan)
{
    int32_t newest = 0;
    array_for_each (entry, &plan->used)
        newest = MAX(newest, (*entry)->render_version);
    return newest;
}

static json_t *images_json(const ExportPlan *plan, const SampleFormat *format)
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

json_t *sample_format_dataset_json(const SampleFormat *format, const ExportPlan *plan,
                                   const char *dataset_type, const SampleCounts *counts)
{
    json_int_t samples = 0;
    for (Split split = 0; split < SPLIT_COUNT; split++)
        samples += counts->by_split[split];
    json_t *split = export_plan_split_json(plan);
    json_object_set_new(split, "sample_counts", export_plan_split_counts_json(counts->by_split));

    json_t *dataset =
        json_pack("{si ss}", "schema_version", SAMPLE_SCHEMA_VERSION, "dataset_type", dataset_type);
    export_plan_add_source_json(plan, dataset);
    const EpisodeSpec *spec = export_plan_spec(plan);
    features_add_names(dataset, &spec->buttons);
    if (spec->observations.count > 0)
        json_object_set_new(dataset, "observations", observation_set_to_json(&spec->observations));
    json_object_update_new(dataset, json_pack("{so sI sI so}", "images", images_json(plan, format),
                                              "sample_count", samples, "drawn_sample_count",
                                              (json_int_t)counts->drawn, "split", split));
    return dataset;
}

json_t *sample_format_totals_json(const SampleFormat *format, const ExportPlan *plan)
{
    json_int_t episodes = 0, samples = 0;
    array_for_each (entry, &plan->used) {
        if (!export_plan_writes(plan, *entry))
            continue;
        episodes++;
        samples += (json_int_t)sample_steps_count(*entry, format->images.every);
    }
    return json_pack("{sI sI so}", "episode_count", episodes, "sample_count", samples, "images",
                     images_json(plan, format));
}

json_t *sample_format_part_json(const SampleFormat *format, const ExportPlan *plan)
{
    json_t *part = json_pack("{sI sI}", "part", (json_int_t)plan->options.part, "parts",
                             (json_int_t)plan->options.parts);
    json_object_update_new(part, sample_format_totals_json(format, plan));
    return part;
}
