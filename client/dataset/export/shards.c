#include "client/dataset/export/shards.h"

#include <pthread.h>

#include "client/dataset/export/sample_steps.h"
#include "client/dataset/export/sample_text.h"
#include "client/dataset/export/tar_file.h"
#include "client/util/parallel.h"
#include "common/base/text.h"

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

Shards shards_plan(const ExportPlan *plan, const ShardFormat *format)
{
    Shards shards = {0};
    for (Split split = 0; split < SPLIT_COUNT; split++)
        plan_split(&shards, plan, format, split);
    return shards;
}

void shards_free(Shards *shards)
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
    bool was_drawn; // any picture of the sample so far
} Packer;

static void count_sample(Job *job)
{
    pthread_mutex_lock(&job->mutex);
    progress_update(&job->progress, ++job->samples_written, 0);
    pthread_mutex_unlock(&job->mutex);
}

// A reader takes members that are alike up to the first dot as one sample.
static bool add_picture(void *context, const FrameImage *picture, Error *error)
{
    Packer *packer = context;
    const EpisodeRow *row = &packer->loaded.episode.row;
    const ShardFormat *format = packer->job->format;
    const CameraMount *mount = &format->rig.mounts[picture->camera_index];
    int32_t frame = picture->sim_frame;
    char name[ID_SIZE + sizeof(SensorKey) + 32];
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!(format->sensors & SENSOR_BIT(sensor)))
            continue;
        TEXT_FORMAT(name, "%s/%06d.%s.%s", row->episode_id, frame,
                    camera_mount_key(mount, sensor).text, sensor_extension(sensor));
        if (!tar_file_add(&packer->tar, name, bytes_span(&picture->files[sensor]), error))
            return false;
    }
    sample_text_add_camera(&packer->samples, picture);
    packer->was_drawn |= picture->was_drawn;
    if (picture->camera_index + 1 < format->rig.count)
        return true;

    packer->shard->samples_drawn += packer->was_drawn;
    packer->was_drawn = false;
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
    ImageRequest request = {&packer->loaded, format->images,    format->sensors,
                            &format->rig,    .context = packer, .take = add_picture};
    SampleSteps steps = sample_steps_start(entry, format->images.every);
    bool ok = sample_text_start(&packer->samples, &packer->loaded.episode, packer->shard->split,
                                format->sensors, &format->rig, error);
    while (ok && sample_steps_next_batch(&steps)) {
        request.frames = steps.observed.items;
        request.frame_count = steps.observed.count;
        packer->next_outcome = request.next_frames = steps.outcomes.items;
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

// A core to a shard scales best, because hashing a file takes one core.
bool shards_write(Shards *shards, const ExportPlan *plan, const ShardFormat *format,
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
