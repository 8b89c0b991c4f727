// Unreal SimTrace's checker refuses a dataset.json with any key more or less than it has here.
#include "client/dataset/export/transitions.h"

#include <errno.h>

#include "client/dataset/export/export_plan_json.h"
#include "client/dataset/export/features.h"
#include "client/dataset/export/index_writer.h"
#include "common/base/map.h"
#include "common/store/layout.h"

static const char *const INDEX_KEYS[] = {"transitions", "sensor_policy"};

// Both paths are absolute, with no link in them.
static json_t *relative_path(const char *from_folder, const char *to_folder)
{
    Path from = path_join(from_folder, ""), to = path_join(to_folder, "");
    size_t shared = 0;
    for (size_t i = 0; from.text[i] && from.text[i] == to.text[i]; i++)
        if (from.text[i] == '/')
            shared = i + 1;
    Bytes path = {0};
    for (const char *rest = from.text + shared; *rest; rest++)
        if (*rest == '/')
            bytes_append_text(&path, "../");
    bytes_append_text(&path, to.text + shared);
    json_t *text = json_stringn((const char *)path.items, path.count - 1);
    array_free(&path);
    return text;
}

static bool add_root(json_t *dataset, const Source *source, const Output *output, Error *error)
{
    // A store without images may have no such folder, so there the store itself is resolved.
    bool is_store = source->kind == SOURCE_STORE;
    Path root;
    if (!realpath(is_store ? source->path : source->root.text, root.text))
        return error_input(error, "cannot find %s: %s", source->path, strerror(errno));
    if (is_store)
        root = path_join(root.text, STORE_EPISODES);
    json_t *path = relative_path(output->place.text, root.text);
    return json_object_set_new(dataset, "source_episodes_root", path) == 0 ||
           error_input(error, "the path to %s is not UTF-8, so JSON cannot hold it. Rename it",
                       source->path);
}

// Writes "320x180", or "320x180 or 64x64" if the episodes differ.
static void put_image_sizes(Bytes *out, const ExportPlan *plan)
{
    Map seen = {0};
    array_for_each (entry, &plan->used) {
        CaptureSettings capture = (*entry)->capture;
        uint64_t size = (uint64_t)capture.width << 32 | (uint64_t)capture.height;
        if (size == 0 || map_get(&seen, size))
            continue;
        map_put(&seen, size, *entry);
        bytes_format(out, "%s%dx%d", out->count ? " or " : "", capture.width, capture.height);
    }
    map_free(&seen);
}

static json_t *describe_sensor(const Bytes *sizes, const char *samples)
{
    return sizes->count ? json_sprintf("%.*s %s", (int)sizes->count, sizes->items, samples)
                        : json_null();
}

static json_t *sensor_json(const ExportPlan *plan)
{
    Bytes sizes = {0};
    put_image_sizes(&sizes, plan);
    json_t *sensor = json_pack("{so so si si}", "rgb", describe_sensor(&sizes, "RGB uint8"),
                               "depth", describe_sensor(&sizes, "uint16 linear centimeters"),
                               "depth_max_cm", (int)DEPTH_RANGE_CM, "invalid_depth_value", 0);
    array_free(&sizes);
    return sensor;
}

static json_t *alignment_json(void)
{
    return json_pack("{ss ss ss sb}", "observation", "the state and images after step t", "action",
                     "the input to step t+1", "outcome", "the state after step t+1",
                     "same_frame_sensor_action_pairing", false);
}

static void add_counts(json_t *dataset, const ExportPlan *plan, const IndexTotals *totals)
{
    const IndexTotals *all = &totals[INDEX_TRANSITIONS], *seen = &totals[INDEX_SENSOR_POLICY];
    json_t *split = plan_json_split(plan);
    json_object_set_new(split, "transition_counts", plan_json_split_counts(all->lines_by_split));
    json_object_set_new(split, "sensor_policy_sample_counts",
                        plan_json_split_counts(seen->lines_by_split));
    json_object_set_new(dataset, "transition_count", json_integer(all->lines));
    json_object_set_new(dataset, "sensor_policy_sample_count", json_integer(seen->lines));
    json_object_set_new(dataset, "split", split);
}

static void add_files(json_t *dataset, const IndexTotals *totals)
{
    json_t *names = json_object(), *integrity = json_object();
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        json_object_set_new(names, INDEX_KEYS[file], json_string(INDEX_FILE_NAMES[file]));
        json_object_set_new(integrity, INDEX_KEYS[file],
                            json_pack("{ss sI}", "sha256", totals[file].sha256.text, "record_count",
                                      (json_int_t)totals[file].lines));
    }
    json_object_set_new(dataset, "files", names);
    json_object_set_new(dataset, "file_integrity", integrity);
}

// One hash of what went in and what came out.
static json_t *generation_hash(const json_t *dataset, const ExportPlan *plan)
{
    json_t *facts =
        json_pack("{ss sO sI sO}", "source_manifest_set_sha256", plan->source_sha256.text,
                  "included_modes", json_object_get(dataset, "included_modes"), "split_seed",
                  (json_int_t)plan->options.split_seed, "file_integrity",
                  json_object_get(dataset, "file_integrity"));
    char *text = json_dumps(facts, JSON_COMPACT | JSON_SORT_KEYS);
    Sha256Text hash = sha256_of((Span){(const uint8_t *)text, strlen(text)});
    free(text);
    json_decref(facts);
    return json_string(hash.text);
}

static void describe(json_t *dataset, const ExportPlan *plan, const IndexTotals *totals)
{
    plan_json_add_source(plan, dataset);
    features_add_names(dataset);
    json_object_set_new(dataset, "causal_alignment", alignment_json());
    json_object_set_new(dataset, "sensor", sensor_json(plan));
    add_counts(dataset, plan, totals);
    add_files(dataset, totals);
    json_object_set_new(dataset, "generation_sha256", generation_hash(dataset, plan));
    json_object_set_new(dataset, "complete", json_true());
}

static bool check_has_files(const Source *source, Error *error)
{
    return source->kind != SOURCE_BUNDLE ||
           error_input(error,
                       "the index names image files, and a bundle has none. Run `simtrace import "
                       "STORE %s` and `simtrace recapture STORE`, and export that store",
                       source->path);
}

json_t *transitions_export_with_plan(ExportPlan *plan, const Source *source,
                                     const TrainingOptions *options, const Output *output,
                                     Error *error)
{
    json_t *dataset = json_pack("{si ss}", "schema_version", TRANSITIONS_SCHEMA_VERSION,
                                "dataset_type", "simtrace_causal_transition_index");
    IndexTotals totals[INDEX_FILE_COUNT] = {0};
    if (check_has_files(source, error) && (!output || add_root(dataset, source, output, error)) &&
        export_plan_scan(plan, source, options, CHECK_ALL_IMAGES, error) &&
        export_plan_finish(plan, error) && index_write(plan, output, totals, error)) {
        describe(dataset, plan, totals);
        if (!output || plan_json_write(plan, dataset, output, error))
            return dataset;
    }
    json_decref(dataset);
    return NULL;
}

json_t *transitions_export(const Source *source, const TrainingOptions *options,
                           const Output *output, Error *error)
{
    ExportPlan plan = {0};
    json_t *dataset = transitions_export_with_plan(&plan, source, options, output, error);
    export_plan_free(&plan);
    return dataset;
}
