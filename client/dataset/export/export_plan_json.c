#include "client/dataset/export/export_plan_json.h"

#include <inttypes.h>

#include "client/dataset/export/hashed_file.h"
#include "client/dataset/export/json_text.h"
#include "common/base/text.h"

static const char *const ALGORITHMS[] = {
    [SPLIT_RULE_STABLE] = "stable: the first 8 bytes of SHA-256(split_seed:seed), modulo 10",
    [SPLIT_RULE_RANK] = "rank: seeds in order of SHA-256(split_seed:seed), cut 80/10/10",
};

static const char *const EXPLANATIONS[VERDICT_COUNT] = {
    [VERDICT_INPUT_REPLAY] = "it repeats its parent's actions",
    [VERDICT_INCOMPLETE] = "it was cut short, and has no end",
    [VERDICT_UNCOUNTED] = "it is a study's attempt that did not count, or repeats one",
    [VERDICT_FILLED] = "each of its samples has an action that the server filled in",
    [VERDICT_ONE_FRAME] = "no action of its own follows any of its frames",
};

json_t *plan_json_split_counts(const int64_t counts[SPLIT_COUNT])
{
    json_t *object = json_object();
    for (Split split = 0; split < SPLIT_COUNT; split++)
        if (counts[split] > 0)
            json_object_set_new(object, SPLIT_NAMES[split], json_integer(counts[split]));
    return object;
}

static int compare_seeds(const void *first, const void *second)
{
    int64_t a = (*(PlanEntry *const *)first)->placement.seed;
    int64_t b = (*(PlanEntry *const *)second)->placement.seed;
    return (a > b) - (a < b);
}

static json_t *seed_assignments(const ExportPlan *plan)
{
    size_t count = plan->used.count;
    if (count == 0)
        return json_object();
    PlanEntry **by_seed = memory_copy(plan->used.items, count * sizeof *by_seed);
    qsort(by_seed, count, sizeof *by_seed, compare_seeds);
    json_t *assignments = json_object();
    for (size_t i = 0; i < count; i++) {
        const Placement *placement = &by_seed[i]->placement;
        char seed[24];
        TEXT_FORMAT(seed, "%" PRId64, placement->seed);
        json_object_set_new(assignments, seed, json_string(SPLIT_NAMES[placement->split]));
    }
    free(by_seed);
    return assignments;
}

json_t *plan_json_split(const ExportPlan *plan)
{
    return json_pack(
        "{ss ss sI so so}", "unit", "seed", "algorithm", ALGORITHMS[plan->options.rule],
        "split_seed", (json_int_t)plan->options.split_seed, "seed_assignments",
        seed_assignments(plan), "episode_counts", plan_json_split_counts(plan->split_counts));
}

static json_t *sorted_keys(json_t *object)
{
    Array(const char *) keys = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        array_push(&keys, json_object_iter_key(at));
    if (keys.count > 1)
        qsort(keys.items, keys.count, sizeof *keys.items, string_list_compare);
    json_t *list = json_array();
    array_for_each (key, &keys)
        json_array_append_new(list, json_string(*key));
    array_free(&keys);
    return list;
}

void plan_json_add_source(const ExportPlan *plan, json_t *dataset)
{
    json_int_t all = (json_int_t)plan->entries.count, used = (json_int_t)plan->used.count;
    json_t *modes =
        json_pack("[s s s*]", MODE_NAMES[MODE_BOT], MODE_NAMES[MODE_HUMAN],
                  plan->options.filter.include_input_replay ? MODE_NAMES[MODE_INPUT_REPLAY] : NULL);
    json_object_set_new(dataset, "source_episode_count", json_integer(all));
    json_object_set_new(dataset, "source_manifest_set_sha256",
                        json_string(plan->source_sha256.text));
    json_object_set_new(dataset, "source_engine_versions", sorted_keys(plan->engine_versions));
    json_object_set_new(dataset, "source_git_revisions", sorted_keys(plan->git_revisions));
    json_object_set_new(dataset, "included_modes", modes);
    json_object_set_new(dataset, "episode_count", json_integer(used));
    json_object_set_new(dataset, "excluded_episode_count", json_integer(all - used));
}

json_t *plan_json_left_out_counts(const ExportPlan *plan)
{
    json_t *counts = json_object();
    for (ExportStatus verdict = VERDICT_USED + 1; verdict < VERDICT_COUNT; verdict++)
        json_object_set_new(counts, VERDICT_NAMES[verdict], json_integer(plan->counts[verdict]));
    return counts;
}

static json_t *left_out_line(const PlanEntry *entry)
{
    // A folder's name may be any bytes.
    char name[NAME_MAX + 1];
    TEXT_COPY(name, entry->name);
    text_make_printable(name);
    return json_pack("{ss ss ss}", "episode_id", name, "reason", VERDICT_NAMES[entry->verdict],
                     "detail", entry->detail ? entry->detail : EXPLANATIONS[entry->verdict]);
}

static bool write_left_out(const ExportPlan *plan, const Output *output, Error *error)
{
    HashedFile file;
    Bytes line = {0};
    hashed_file_open(&file, output, LEFT_OUT_FILE);
    array_for_each (entry, &plan->entries) {
        if (entry->verdict == VERDICT_USED)
            continue;
        json_t *object = left_out_line(entry);
        line.count = 0;
        json_text_value(&line, object);
        array_push(&line, '\n');
        hashed_file_write(&file, bytes_span(&line));
        json_decref(object);
    }
    array_free(&line);
    hashed_file_close(&file);
    return hashed_file_check(&file, error);
}

bool plan_json_write(const ExportPlan *plan, const json_t *dataset, const Output *output,
                     Error *error)
{
    Bytes text = {0};
    json_text_document(&text, dataset);
    bool ok = write_left_out(plan, output, error) &&
              output_write(output, DATASET_FILE, bytes_span(&text), error);
    array_free(&text);
    return ok;
}
