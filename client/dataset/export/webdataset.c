#include "client/dataset/export/webdataset.h"

#include "client/dataset/export/shards.h"

static bool mixes_engines(const ExportPlan *plan)
{
    array_for_each (entry, &plan->used)
        if ((*entry)->is_foreign != plan->used.items[0]->is_foreign)
            return true;
    return false;
}

static json_t *describe(const ExportPlan *plan, const SampleFormat *format, const Shards *shards)
{
    SampleCounts counts = {0};
    json_t *list = json_array();
    array_for_each (shard, shards) {
        counts.drawn += shard->samples_drawn;
        counts.by_split[shard->split] += shard->samples;
        json_array_append_new(list, json_pack("{ss ss sI sI sI ss}", "name", shard->name, "split",
                                              SPLIT_NAMES[shard->split], "episode_count",
                                              (json_int_t)shard->entries.count, "sample_count",
                                              (json_int_t)shard->samples, "bytes",
                                              (json_int_t)shard->size_bytes, "sha256",
                                              shard->sha256.text));
    }
    json_t *dataset = sample_format_dataset_json(format, plan, "simtrace_webdataset", &counts);
    json_object_set_new(dataset, "shards", list);
    return dataset;
}

json_t *webdataset_export(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                          ShardFormat format, const ExportCache *cache, const Output *output,
                          Error *error)
{
    SampleFormat *samples = &format.samples;
    samples->with_segment_names = true;
    if (!sample_format_plan(samples, plan, source, options, error))
        return NULL;
    // A loader that infers types from the first samples could not read numbers after nulls.
    samples->unknown_reward_is_nan = mixes_engines(plan);

    Shards shards = shards_plan(plan, samples, format.shard_samples);
    json_t *result = NULL;
    if (shards_write(&shards, plan, samples, cache, output, error))
        result = output ? describe(plan, samples, &shards) : sample_format_part_json(samples, plan);
    shards_free(&shards);
    if (result && (!output || export_plan_write_json(plan, result, output, error)))
        return result;
    json_decref(result);
    return NULL;
}
