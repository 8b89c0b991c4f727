#include "client/dataset/export/webdataset.h"

#include <pthread.h>

#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/export/event_json.h"
#include "client/dataset/export/features.h"
#include "client/dataset/export/tar_file.h"
#include "client/dataset/export/training_filter.h"
#include "client/dataset/split/split.h"
#include "client/util/atomic_output.h"
#include "client/util/json_text.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/render/renderer.h"
#include "common/store/episode_rows.h"
#include "proto/messages/recording_options.h"

// Steps
//
// Divides an episode's wanted actions among the samples of a shard.

// The most steps that are listed at once.
#define BATCH_STEPS 65536

typedef Array(int32_t) FrameNumbers;

// Gives an episode's steps a batch at a time. With a frame skip, steps count from the first frame
// that the player saw. Otherwise they count from frame 0, as recorded images do. A step is short
// only at the episode's end, or where a branch takes over between two images.
typedef struct SampleSteps {
    const PlanEntry *entry;
    int32_t every;
    size_t span; // the one that the next step is in
    int32_t next_observed;

    // A sample has the image of `observed[i]`, and the actions from the next frame up to
    // `outcomes[i]`.
    FrameNumbers observed, outcomes;
} SampleSteps;

static int32_t span_zero(const ActionSpan *span)
{
    return span->frame_skip > 1 ? span->origin : 0;
}

static void enter_span(SampleSteps *steps, size_t index)
{
    steps->span = index;
    if (index == steps->entry->spans.count)
        return;
    const ActionSpan *span = &steps->entry->spans.items[index];
    int32_t zero = span_zero(span), every = steps->every;
    int32_t observed = MAX(span->first - 1, zero);
    // After a filled frame, the next whole step.
    if (span->first - 1 > span->origin)
        observed = zero + (observed - zero + every - 1) / every * every;
    steps->next_observed = observed;
}

static SampleSteps sample_steps_start(const PlanEntry *entry, int32_t every)
{
    SampleSteps steps = {entry, every};
    enter_span(&steps, 0);
    return steps;
}

// Returns false if there are no more.
static bool sample_steps_next_batch(SampleSteps *steps)
{
    const PlanEntry *entry = steps->entry;
    steps->observed.count = steps->outcomes.count = 0;
    while (steps->span < entry->spans.count && steps->observed.count < BATCH_STEPS) {
        const ActionSpan *span = &entry->spans.items[steps->span];
        int32_t zero = span_zero(span), every = steps->every, observed = steps->next_observed;
        int32_t outcome =
            MIN(zero + ((observed - zero) / every + 1) * every, entry->frame_count - 1);
        if (observed >= span->last || outcome > span->last) {
            enter_span(steps, steps->span + 1);
            continue;
        }
        array_push(&steps->observed, observed);
        array_push(&steps->outcomes, outcome);
        steps->next_observed = outcome;
    }
    return steps->observed.count > 0;
}

static void sample_steps_free(SampleSteps *steps)
{
    array_free(&steps->observed);
    array_free(&steps->outcomes);
}

static size_t sample_steps_count(const PlanEntry *entry, int32_t every)
{
    SampleSteps steps = sample_steps_start(entry, every);
    size_t count = 0;
    while (sample_steps_next_batch(&steps))
        count += steps.observed.count;
    sample_steps_free(&steps);
    return count;
}

// Samples
//
// The JSON member of each sample in a shard: the state at an image, and all that happened from
// there to the next image (docs/training.md).

#define SAMPLE_SCHEMA_VERSION 1

// Above this many, a sample names only the actors of the frames near it. Otherwise the size of the
// shards would grow with the square of the episode's length.
#define EPISODE_SEGMENT_NAMES_MAX 1024

typedef void PutItem(Bytes *out, const EpisodeRow *row, const FrameView *view);

static void put_action(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    features_put_action(out, &row->spec.buttons, view->frame, frame_action_number);
}

static void put_applied_action(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    features_put_action(out, &row->spec.buttons, view->frame, frame_applied_number);
}

static void put_reward(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    if (episode_is_foreign(row))
        bytes_append_text(out, "null");
    else
        json_text_number(out, view->frame->reward);
}

static void put_combat_events(Bytes *out, const EpisodeRow *row, const FrameView *view)
{
    (void)row;
    event_json_combat_list(out, view->events, view->event_count);
}

// Each is a list with an item for every frame after the observation, up to the outcome.
static const struct {
    const char *key;
    PutItem *put; // NULL for a flag
    size_t flag_offset;
} LISTS[] = {
    {"actions", put_action},
    {"applied_actions", put_applied_action},
    {"steered", .flag_offset = offsetof(FrameRow, steered)},
    {"cuts", .flag_offset = offsetof(FrameRow, cut)},
    {"filled", .flag_offset = offsetof(FrameRow, filled)},
    {"rewards", put_reward},
    {"collisions", .flag_offset = offsetof(FrameRow, collision)},
    {"combat_events", put_combat_events},
};

typedef struct SampleText {
    FrameCursor frames;
    Bytes text;
    // The text begins with the episode's identity, and then with the segments' names. All samples
    // before the frame `names_end` share both.
    size_t identity_size, shared_size;
    int32_t names_end;
    Bytes lists[COUNT_OF(LISTS)], events; // the items of one sample
} SampleText;

// A zero range is the whole episode.
static bool set_segment_names(SampleText *samples, FrameRange range, Error *error)
{
    json_t *names = frame_images_segment_names(samples->frames.episode, range, error);
    if (!names)
        return false;
    samples->text.count = samples->identity_size;
    bytes_append_text(&samples->text, ",\"segment_names\":");
    json_text_value(&samples->text, names);
    samples->shared_size = samples->text.count;
    if (range.end > 0)
        samples->names_end = range.end;
    else if (json_object_size(names) > EPISODE_SEGMENT_NAMES_MAX)
        samples->names_end = SCENE_PLAYBACK_START;
    json_decref(names);
    return true;
}

// Borrows the episode, which is valid and complete. Free the text in any case.
static bool sample_text_start(SampleText *samples, const Episode *episode, Split split,
                              bool has_segmentation, Error *error)
{
    *samples = (SampleText){.frames = {episode}, .names_end = INT32_MAX};
    bytes_format(&samples->text, "{\"schema_version\":%d,", SAMPLE_SCHEMA_VERSION);
    features_put_identity(&samples->text, &episode->row, split);
    samples->identity_size = samples->shared_size = samples->text.count;
    return !has_segmentation || set_segment_names(samples, (FrameRange){0}, error);
}

static void add_items(SampleText *samples, const FrameView *view)
{
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        Bytes *items = &samples->lists[list];
        if (items->count > 0)
            array_push(items, ',');
        const bool *flag = (const void *)((const char *)view->frame + LISTS[list].flag_offset);
        if (LISTS[list].put)
            LISTS[list].put(items, &samples->frames.episode->row, view);
        else
            bytes_append_text(items, json_text_flag(*flag));
    }
    event_json_add_items(&samples->events, view->events, view->event_count);
}

// Writes the items, and empties them for the next sample.
static void put_lists(SampleText *samples)
{
    Bytes *out = &samples->text;
    for (size_t list = 0; list < COUNT_OF(LISTS); list++) {
        bytes_format(out, ",\"%s\":[", LISTS[list].key);
        bytes_append(out, samples->lists[list].items, samples->lists[list].count);
        array_push(out, ']');
        samples->lists[list].count = 0;
    }
    bytes_append_text(out, ",\"events\":");
    event_json_list_as_string(out, &samples->events);
    samples->events.count = 0;
}

// The episode's rows have been checked, so its scene decodes.
static FrameRow start_row(const Episode *episode)
{
    ScenePlayback *playback = scene_playback_create(episode, &(Error){0});
    FrameRow start = scene_playback_start_row(playback);
    scene_playback_destroy(playback);
    return start;
}

// Replaces the text with that of the sample from the picture to the outcome.
static bool sample_text_format(SampleText *samples, const FrameImage *picture,
                               int32_t outcome_frame, Error *error)
{
    const Episode *episode = samples->frames.episode;
    int32_t observed_frame = picture->sim_frame;
    FrameRange near = {observed_frame,
                       MIN(observed_frame + EPISODE_CHUNK_FRAMES, episode->row.frame_count)};
    if (observed_frame >= samples->names_end && !set_segment_names(samples, near, error))
        return false;
    FrameRow observation =
        observed_frame == SCENE_PLAYBACK_START ? start_row(episode) : *picture->rows.frame;
    Bytes *out = &samples->text;

    out->count = samples->shared_size;
    bytes_format(out, ",\"observation_sim_frame\":%d,\"observation_state\":", observed_frame);
    features_put_state(out, &observation);
    // Frame 0's action comes before any image, and would otherwise be in no sample.
    bytes_format(
        out, ",\"previous_filled\":%s,\"previous_action\":", json_text_flag(observation.filled));
    features_put_action(out, &episode->row.spec.buttons, &observation, frame_action_number);
    FrameView view = {&observation};
    for (int32_t frame = observed_frame + 1; frame <= outcome_frame; frame++) {
        if (!frame_cursor_seek(&samples->frames, frame, &view, error))
            return false;
        add_items(samples, &view);
    }
    put_lists(samples);
    bytes_format(out, ",\"outcome_sim_frame\":%d,\"outcome_state\":", outcome_frame);
    features_put_state(out, view.frame);
    array_push(out, ',');
    features_put_ending(out, &episode->row, view.frame);
    bytes_append_text(out, "}\n");
    return true;
}

static void sample_text_free(SampleText *samples)
{
    frame_cursor_free(&samples->frames);
    array_free(&samples->text);
    for (size_t list = 0; list < COUNT_OF(LISTS); list++)
        array_free(&samples->lists[list]);
    array_free(&samples->events);
}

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
    features_add_names(dataset, export_plan_buttons(plan));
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
