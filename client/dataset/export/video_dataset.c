#include "client/dataset/export/video_dataset.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "client/dataset/draw/ffmpeg.h"
#include "client/dataset/export/dataset_card.h"
#include "client/dataset/export/episode_video.h"
#include "client/dataset/export/hashed_file.h"
#include "client/util/interrupt.h"
#include "client/util/json_text.h"
#include "client/util/parallel.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/scene/snapshot.h"

#define INDEX_FILE "episodes.jsonl"

typedef struct VideoExport {
    const ExportPlan *plan;
    const VideoFormat *format;
    const ExportCache *cache;
    const Output *output;

    SampleProgress progress;
    atomic_long episodes_kept; // that were in the cache

    SampleCounts counts;
    json_int_t size_bytes, gaps;
    Path any_labels;
} VideoExport;

bool video_dataset_check(const VideoFormat *format, Error *error)
{
    return episode_video_check(&format->samples, error) && ffmpeg_check(error);
}

static json_int_t count_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static Sha256Text key_of(const VideoFormat *format, const PlanEntry *entry)
{
    char variant[32];
    TEXT_FORMAT(variant, "video %" PRId64, format->crf);
    return sample_format_digest(&format->samples, variant, &entry, 1);
}

// The videos

static bool encode_episode(void *context, void *worker, size_t index, Error *error)
{
    (void)worker;
    VideoExport *export = context;
    const PlanEntry *entry = export->plan->used.items[index];
    if (!export_plan_writes(export->plan, entry))
        return true;
    Sha256Text key = key_of(export->format, entry);
    json_t *record = export_cache_find(export->cache, &key);
    if (record) {
        sample_progress_skip(&export->progress, count_of(record, "sample_count"));
        export->episodes_kept++;
    } else {
        EpisodeVideo video = {export->plan, &export->format->samples, (int)export->format->crf,
                              &export->progress, entry};
        record = export_cache_add(export->cache, &key, episode_video_write, &video, error);
    }
    bool ok = record != NULL;
    json_decref(record);
    return ok;
}

static bool encode_episodes(VideoExport *export, Error *error)
{
    export->progress = sample_progress_start(export->plan, &export->format->samples, "frames");
    Parallel job = {export->plan->used.count, export, .work = encode_episode, .in_any_order = true};
    bool ok = parallel_run(&job, error);
    progress_erase(&export->progress.bar);
    long kept = export->episodes_kept;
    if (ok && kept > 0)
        log_line("%ld episode%s had been written already", kept, text_plural(kept));
    return ok;
}

// The folder

// Afterwards the record names the files by their paths in the export.
static bool link_files(VideoExport *export, const Sha256Text *key, Split split, json_t *record,
                       Error *error)
{
    const json_t *files = json_object_get(record, "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        json_t *file = json_array_get(files, i);
        const char *name = json_string_value(json_object_get(file, "name"));
        Path path = path_join(SPLIT_NAMES[split], name);
        if (!export_cache_link(export->cache, key, name, export->output, path.text, error))
            return false;
        json_object_set_new(file, "name", json_string(path.text));
        if (text_equal(strrchr(path.text, '.'), LABELS_SUFFIX))
            export->any_labels = path_join(export->output->draft.text, path.text);
        export->size_bytes += count_of(file, "bytes");
    }
    return true;
}

static bool add_episode(VideoExport *export, const PlanEntry *entry, HashedFile *index,
                        Error *error)
{
    Sha256Text key = key_of(export->format, entry);
    Split split = entry->placement.split;
    json_t *record = export_cache_find(export->cache, &key);
    if (!record)
        return error_failed(error, "the videos of %s were changed during the export. Run it again",
                            entry->name);
    bool ok = link_files(export, &key, split, record, error);
    export->counts.by_split[split] += count_of(record, "sample_count");
    export->counts.drawn += count_of(record, "drawn_sample_count");
    export->gaps += count_of(record, "gap_count");

    Bytes line = {0};
    json_text_value(&line, record);
    array_push(&line, '\n');
    hashed_file_write(index, bytes_span(&line));
    array_free(&line);
    json_decref(record);
    return ok;
}

static bool fill_folder(VideoExport *export, Error *error)
{
    const ExportPlan *plan = export->plan;
    for (Split split = 0; split < SPLIT_COUNT; split++)
        if (plan->split_counts[split] > 0 &&
            !folder_create(path_join(export->output->draft.text, SPLIT_NAMES[split]).text))
            return output_failed(export->output, error);
    HashedFile index;
    hashed_file_open(&index, export->output, INDEX_FILE);
    bool ok = true;
    for (size_t i = 0; ok && i < plan->used.count; i++)
        ok = interrupt_check(error) && add_episode(export, plan->used.items[i], &index, error);
    hashed_file_close(&index);
    return ok && hashed_file_check(&index, error);
}

// From each sensor's key to what follows an episode's id in the name of its video.
static json_t *suffixes_json(const SampleFormat *format)
{
    json_t *suffixes = json_object();
    for (int i = 0; i < format->rig.count; i++) {
        const CameraMount *mount = &format->rig.mounts[i];
        for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
            VideoSuffix suffix = episode_video_suffix(mount, sensor);
            if (format->sensors & SENSOR_BIT(sensor) && suffix.text[0])
                json_object_set_new(suffixes, camera_mount_key(mount, sensor).text,
                                    json_string(suffix.text));
        }
    }
    return suffixes;
}

static json_t *describe(const VideoExport *export)
{
    const SampleFormat *format = &export->format->samples;
    json_t *dataset =
        sample_format_dataset_json(format, export->plan, "simtrace_video", &export->counts);
    json_object_update_new(dataset, json_pack("{s{sf sI so} sI sI}", "video", "fps",
                                              (double)FRAMES_PER_SECOND / format->images.every,
                                              "crf", (json_int_t) export->format->crf, "suffixes",
                                              suffixes_json(format), "gap_count", export->gaps,
                                              "bytes", export->size_bytes));
    return dataset;
}

json_t *video_dataset_export(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                             VideoFormat format, const ExportCache *cache, const Output *output,
                             Error *error)
{
    VideoExport export = {plan, &format, cache, output};
    if (!sample_format_plan(&format.samples, plan, source, options, error) ||
        !episode_video_check(&format.samples, error) || !encode_episodes(&export, error))
        return NULL;
    if (!output)
        return sample_format_part_json(&format.samples, plan);
    if (!fill_folder(&export, error))
        return NULL;
    json_t *dataset = describe(&export);
    if (export_plan_write_json(plan, dataset, output, error) &&
        dataset_card_write(dataset, export.any_labels.text, output, error))
        return dataset;
    json_decref(dataset);
    return NULL;
}
