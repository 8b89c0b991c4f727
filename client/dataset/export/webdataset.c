#include "client/dataset/export/webdataset.h"

#include <pthread.h>

#include "client/dataset/export/features.h"
#include "client/dataset/export/sample_steps.h"
#include "client/dataset/export/sample_text.h"
#include "client/dataset/export/tar_file.h"
#include "client/dataset/export/training_filter.h"
#include "client/dataset/split/split.h"
#include "client/util/atomic_output.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/render/renderer.h"
#include "proto/messages/recording_options.h"

// Shards
//
// The second pass of a WebDataset export: packs the episodes into tar files, and writes those.

// Whole episodes of one split.
typedef struct Shard {
    char name[40];
    Split split;
    Array(const PlanEntry *) entries;
    int64_t samples;

    // Once it is written.
    int64_t samples_drawn, size_bytes;
    Sha256Text sha256;
} Shard;

typedef Array(Shard) Shards;

// The plan

static void plan_split(Shards *shards, const ExportPlan *plan, const ShardFormat *format,
                       Split split)
{
    size_t first = shards->count;
    Shard *shard = NULL;
    array_for_each (entry, &plan->used) {
        if ((*entry)->placement.split != split)
            continue;
        if (!shard || shard->samples >= format->shard_samples) {
            Shard next = {.split = split};
            TEXT_FORMAT(next.name, "%s-%06zu.tar", SPLIT_NAMES[split], shards->count - first);
            array_push(shards, next);
            shard = &shards->items[shards->count - 1];
        }
        array_push(&shard->entries, *entry);
        shard->samples += (int64_t)sample_steps_count(*entry, format->images.every);
    }
}

// The plan is finished, and each episode that it uses gives a sample. The shards come in order of
// split, and then of number.
static Shards shards_plan(const ExportPlan *plan, const ShardFormat *format)
{
    Shards shards = {0};
    for (Split split = 0; split < SPLIT_COUNT; split++)
        plan_split(&shards, plan, format, split);
    return shards;
}

static void shards_free(Shards *shards)
{
    array_for_each (shard, shards)
        array_free(&shard->entries);
    array_free(shards);
}

// The files

typedef struct Job {
    const ExportPlan *plan;
    const ShardFormat *format;
    const Output *output;
    Shards *shards;

    pthread_mutex_t mutex; // guards the rest
    Progress progress;
    int64_t samples_written;
} Job;

typedef struct Packer {
    Job *job;
    Shard *shard;
    TarFile tar;
    LoadedEpisode loaded;
    SampleText samples;
    const int32_t *next_outcome;
} Packer;

static void count_sample(Job *job)
{
    pthread_mutex_lock(&job->mutex);
    progress_update(&job->progress, ++job->samples_written, 0);
    pthread_mutex_unlock(&job->mutex);
}

// A reader takes members that are alike up to the first dot as one sample.
static bool add_sample(void *context, const FrameImage *picture, Error *error)
{
    Packer *packer = context;
    const EpisodeRow *row = &packer->loaded.episode.row;
    int32_t frame = picture->sim_frame;
    char name[ID_SIZE + 32];
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        TEXT_FORMAT(name, "%s/%06d.%s.%s", row->episode_id, frame, SENSORS[sensor].name,
                    sensor_extension(sensor));
        if (packer->job->format->sensors & SENSOR_BIT(sensor) &&
            !tar_file_add(&packer->tar, name, bytes_span(&picture->files[sensor]), error))
            return false;
    }
    packer->shard->samples_drawn += picture->was_drawn;
    count_sample(packer->job);
    TEXT_FORMAT(name, "%s/%06d.json", row->episode_id, frame);
    return sample_text_format(&packer->samples, picture, *packer->next_outcome++, error) &&
           tar_file_add(&packer->tar, name, bytes_span(&packer->samples.text), error);
}

static bool add_episode(Packer *packer, const PlanEntry *entry, Error *error)
{
    const ShardFormat *format = packer->job->format;
    if (!export_plan_read_again(packer->job->plan, entry, &packer->loaded, error))
        return false;
    ImageRequest request = {&packer->loaded, format->images, format->sensors, .context = packer,
                            .take = add_sample};
    SampleSteps steps = sample_steps_start(entry, format->images.every);
    bool ok = sample_text_start(&packer->samples, &packer->loaded.episode, packer->shard->split,
                                format->sensors & SENSOR_BIT(SENSOR_SEGMENTATION), error);
    while (ok && sample_steps_next_batch(&steps)) {
        request.frames = steps.observed.items;
        request.frame_count = steps.observed.count;
        packer->next_outcome = steps.outcomes.items;
        ok = frame_images_run(&request, error);
    }
    sample_steps_free(&steps);
    sample_text_free(&packer->samples);
    return ok;
}

static bool write_shard(void *context, void *worker, size_t index, Error *error)
{
    (void)worker;
    Job *job = context;
    Shard *shard = &job->shards->items[index];
    Packer packer = {job, shard};
    tar_file_open(&packer.tar, job->output, shard->name);
    bool ok = true;
    for (size_t i = 0; ok && i < shard->entries.count; i++)
        ok = add_episode(&packer, shard->entries.items[i], error);
    loaded_episode_free(&packer.loaded);
    ok = tar_file_close(&packer.tar, ok, error);
    shard->size_bytes = packer.tar.file.size_bytes;
    shard->sha256 = packer.tar.file.sha256;
    return ok;
}

// Works on every core, and shows progress.
// A core to a shard scales best, because hashing a file takes one core.
static bool shards_write(Shards *shards, const ExportPlan *plan, const ShardFormat *format,
                         const Output *output, Error *error)
{
    int64_t samples = 0;
    array_for_each (shard, shards)
        samples += shard->samples;
    Job job = {plan,
               format,
               output,
               shards,
               PTHREAD_MUTEX_INITIALIZER,
               progress_start(samples, "samples")};
    bool ok = parallel_run(&(Parallel){shards->count, &job, .work = write_shard}, error);
    progress_erase(&job.progress);
    return ok;
}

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
        ImageRequest request = {&loaded, format->images, format->sensors};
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
    json_t *sensors = json_array();
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (format->sensors & SENSOR_BIT(sensor))
            json_array_append_new(sensors, json_string(SENSORS[sensor].name));
    return json_pack("{so si so si si si}", "sensors", sensors, "every", images.every, "intrinsics",
                     frame_images_intrinsics_json(format->camera, images.width, images.height),
                     "depth_max_cm", (int)DEPTH_RANGE_CM, "invalid_depth_value", 0,
                     "render_version", newest_render_version(plan));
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
    leave_out_unfit(plan, &format);
    if (!export_plan_finish(plan, error) ||
        !export_plan_find_camera(plan, false, &format.camera, error))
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
