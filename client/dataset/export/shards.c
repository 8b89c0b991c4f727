#include "client/dataset/export/shards.h"

#include "client/dataset/export/sample_steps.h"
#include "client/dataset/export/samples.h"
#include "client/dataset/export/tar_file.h"
#include "client/util/parallel.h"
#include "common/base/text.h"

// A part cannot know its shards' numbers.
#define CACHED_NAME "shard"

// The plan

static void plan_split(Shards *shards, const ExportPlan *plan, const SampleFormat *format,
                       int64_t shard_samples, Split split)
{
    size_t first = shards->count;
    Shard *shard = NULL;
    array_for_each (entry, &plan->used) {
        if ((*entry)->placement.split != split || !export_plan_writes(plan, *entry))
            continue;
        if (!shard || shard->samples >= shard_samples ||
            shard->entries.items[0]->part != (*entry)->part) {
            Shard next = {.split = split};
            TEXT_FORMAT(next.name, "%s-%06zu.tar", SPLIT_NAMES[split], shards->count - first);
            array_push(shards, next);
            shard = &shards->items[shards->count - 1];
        }
        array_push(&shard->entries, *entry);
        shard->samples += (int64_t)sample_steps_count(*entry, format->images.every);
    }
}

Shards shards_plan(const ExportPlan *plan, const SampleFormat *format, int64_t shard_samples)
{
    Shards shards = {0};
    for (Split split = 0; split < SPLIT_COUNT; split++)
        plan_split(&shards, plan, format, shard_samples, split);
    return shards;
}

void shards_free(Shards *shards)
{
    array_for_each (shard, shards)
        array_free(&shard->entries);
    array_free(shards);
}

// The files

typedef struct ShardJob {
    const ExportPlan *plan;
    const SampleFormat *format;
    const ExportCache *cache;
    const Output *output;
    Shards *shards;
    SampleProgress progress;
} ShardJob;

typedef struct Packer {
    ShardJob *job;
    Shard *shard;
    TarFile tar;
} Packer;

// A reader takes members that are alike up to the first dot as one sample.
static bool add_member(Packer *packer, const Sample *sample, const char *suffix, Span contents,
                       Error *error)
{
    char name[ID_SIZE + sizeof(SensorKey) + 32];
    TEXT_FORMAT(name, "%s/%06d.%s", sample->row->episode_id, sample->observed_frame, suffix);
    return tar_file_add(&packer->tar, name, contents, error);
}

static bool add_picture(void *context, const Sample *sample, const FrameImage *picture,
                        Bytes *members, Error *error)
{
    (void)members;
    Packer *packer = context;
    const SampleFormat *format = packer->job->format;
    const CameraMount *mount = &format->rig.mounts[picture->camera_index];
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!(format->sensors & SENSOR_BIT(sensor)))
            continue;
        // Loaders parse a .json, and cannot infer the type of an empty list in it.
        char suffix[sizeof(SensorKey) + 8];
        TEXT_FORMAT(suffix, "%s.%s", camera_mount_key(mount, sensor).text,
                    SENSORS[sensor].shape == SENSOR_TEXT ? "txt" : sensor_extension(sensor));
        if (!add_member(packer, sample, suffix, bytes_span(&picture->files[sensor]), error))
            return false;
    }
    return true;
}

static bool add_text(void *packer, const Sample *sample, Span text, Error *error)
{
    return add_member(packer, sample, "json", text, error);
}

static bool pack(Packer *packer, const Output *output, const char *name, Error *error)
{
    ShardJob *job = packer->job;
    Shard *shard = packer->shard;
    SampleWriter writer = {job->plan,         job->format, &job->progress,
                           .context = packer, add_picture, add_text};
    tar_file_open(&packer->tar, output, name);
    bool ok = true;
    for (size_t i = 0; ok && i < shard->entries.count; i++)
        ok = samples_write(&writer, shard->entries.items[i], error);
    ok = tar_file_close(&packer->tar, ok, error);
    shard->samples_drawn = writer.samples_drawn;
    shard->size_bytes = packer->tar.file.size_bytes;
    shard->sha256 = packer->tar.file.sha256;
    return ok;
}

static bool pack_item(void *packer, const Output *scratch, json_t *record, Error *error)
{
    const Shard *shard = ((Packer *)packer)->shard;
    if (!pack(packer, scratch, CACHED_NAME, error))
        return false;
    export_record_add_file(record, CACHED_NAME, shard->size_bytes, &shard->sha256);
    json_object_set_new(record, "drawn_sample_count", json_integer(shard->samples_drawn));
    return true;
}

static bool find_cached(const ExportCache *cache, const Sha256Text *key, Shard *shard)
{
    json_t *record = export_cache_find(cache, key);
    json_int_t size, drawn;
    const char *sha256;
    bool is_found = record && json_unpack(record, "{s[{sI ss}] sI}", "files", "bytes", &size,
                                          "sha256", &sha256, "drawn_sample_count", &drawn) == 0;
    if (is_found) {
        shard->size_bytes = size;
        shard->samples_drawn = drawn;
        TEXT_COPY(shard->sha256.text, sha256);
    }
    json_decref(record);
    return is_found;
}

static bool write_shard(void *context, void *worker, size_t index, Error *error)
{
    (void)worker;
    ShardJob *job = context;
    Shard *shard = &job->shards->items[index];
    Packer packer = {job, shard};
    if (!job->cache)
        return pack(&packer, job->output, shard->name, error);

    Sha256Text key =
        sample_format_digest(job->format, "shard", shard->entries.items, shard->entries.count);
    if (find_cached(job->cache, &key, shard)) {
        sample_progress_skip(&job->progress, shard->samples);
    } else {
        json_t *record = export_cache_add(job->cache, &key, pack_item, &packer, error);
        if (!record)
            return false;
        json_decref(record);
    }
    return !job->output ||
           export_cache_link(job->cache, &key, CACHED_NAME, job->output, shard->name, error);
}

// A core to a shard scales best, because hashing a file takes one core.
bool shards_write(Shards *shards, const ExportPlan *plan, const SampleFormat *format,
                  const ExportCache *cache, const Output *output, Error *error)
{
    ShardJob job = {plan,   format, cache,
                    output, shards, sample_progress_start(plan, format, "samples")};
    bool ok = parallel_run(&(Parallel){shards->count, &job, .work = write_shard}, error);
    progress_erase(&job.progress.bar);
    return ok;
}
