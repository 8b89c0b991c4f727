#include "client/dataset/export/export_plan.h"

#include <inttypes.h>
#include <libgen.h>

#include "client/dataset/check/check.h"
#include "client/dataset/export/episode_splits.h"
#include "client/dataset/export/hashed_file.h"
#include "client/dataset/read/finding_location.h"
#include "client/util/interrupt.h"
#include "client/util/json_text.h"
#include "client/util/parallel.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/model/versions.h"
#include "common/store/episode_digest.h"

typedef struct ExportScan {
    ExportPlan *plan;
    ImageCheck image_check;
    Sha256 source_hash;
} ExportScan;

typedef struct PlanWorker {
    LoadedEpisode loaded;
    Sha256Text identity;
} PlanWorker;

// The digest leaves out the images, which an export depends on too.
uint64_t export_plan_fingerprint(const Episode *episode, Sha256Text *digest)
{
    uint64_t images;
    Error ignored;
    return episode_digest(episode, digest, &ignored) &&
                   episode_images_hash(episode, &images, &ignored)
               ? hash_bytes(digest, sizeof *digest, images)
               : 0;
}

int64_t plan_entry_transition_count(const PlanEntry *entry)
{
    int64_t count = 0;
    array_for_each (span, &entry->spans)
        count += span->last - MAX(span->first, 1) + 1;
    return count;
}

static bool passes_checks(const ExportScan *scan, LoadedEpisode *loaded)
{
    if (scan->plan->options.is_dry_run)
        return loaded->findings.errors == 0;
    return scan->image_check == CHECK_ALL_IMAGES ? check_rows(loaded) && check_images(loaded)
                                                 : check_before_drawing(loaded);
}

// An episode that would be left out anyway is not checked, and so cannot fail the export.
static ExportStatus classify_episode(const ExportScan *scan, LoadedEpisode *loaded,
                                     PlanEntry *entry)
{
    const TrainingFilter *filter = &scan->plan->options.filter;
    if (!loaded->was_read)
        return EXPORT_INVALID;
    ExportStatus status =
        training_filter_episode(filter, scan->plan->source, &loaded->episode.row, &entry->spans);
    // A row with no frames of its own may be damaged.
    if (status != EXPORT_USED && status != EXPORT_ONE_FRAME)
        return status;
    if (!passes_checks(scan, loaded))
        return EXPORT_INVALID;
    if (plan_entry_transition_count(entry) == 0)
        return EXPORT_ONE_FRAME;
    Error error = {0};
    if (!training_filter_frames(filter, &loaded->episode, &entry->spans, &entry->filled_left_out,
                                &error)) {
        findings_add(&loaded->findings,
                     finding_location_of_row(&(FindingLocation){0}, loaded, "unreadable"), "%s",
                     error.message);
        return EXPORT_INVALID;
    }
    return plan_entry_transition_count(entry) == 0 ? EXPORT_FILLED : EXPORT_USED;
}

static char *describe_script_error(const char *name)
{
    char detail[ERROR_MESSAGE_MAX];
    TEXT_FORMAT(detail, "%s is left out: a script failed in it. --include-script-errors keeps it",
                name);
    text_make_printable(detail);
    return text_duplicate(detail);
}

// A finding's message and repair may hold local paths, so its rule stands in for them.
static char *describe_without_paths(const Finding *finding)
{
    Path file;
    char message[ERROR_MESSAGE_MAX], detail[ERROR_MESSAGE_MAX];
    TEXT_COPY(file.text, finding->fault.file);
    TEXT_FORMAT(message, "fails the check `%s`", finding->fault.rule);
    Finding shown = {finding->fault, message};
    shown.fault.file = basename(file.text);
    finding_describe(&shown, detail, sizeof detail);
    text_make_printable(detail);
    return text_duplicate(detail);
}

static bool scan_episode(void *context, void *own, size_t index, Error *error)
{
    const ExportScan *scan = context;
    const Source *source = scan->plan->source;
    PlanEntry *entry = &scan->plan->entries.items[index];
    PlanWorker *worker = own;
    LoadedEpisode *loaded = &worker->loaded;

    source_read(source, entry->name, loaded);
    Sha256Text digest = {0};
    if (loaded->was_read && !scan->plan->options.is_dry_run)
        entry->fingerprint = export_plan_fingerprint(&loaded->episode, &digest);
    worker->identity = loaded->source->kind == SOURCE_FOLDERS ? loaded->manifest_sha256 : digest;

    const EpisodeRow *row = &loaded->episode.row;
    entry->frame_count = row->frame_count;
    entry->capture = row->setup.capture;
    entry->camera = row->spec.camera;
    entry->render_version = render_version_to_draw(row->spec.render_version);
    entry->is_foreign = episode_is_foreign(row);
    entry->status = classify_episode(scan, loaded, entry);
    // A check that was cut short says nothing about the episode.
    if (!interrupt_check(error))
        return false;

    Error fault;
    if (entry->status == EXPORT_INVALID && !loaded_episode_is_valid(loaded, ERROR_FAILED, &fault)) {
        entry->detail = text_duplicate(fault.message);
        entry->published_detail = describe_without_paths(findings_first_error(&loaded->findings));
    }
    if (entry->status == EXPORT_SCRIPT_ERROR)
        entry->detail = describe_script_error(entry->name);
    return true;
}

static size_t intern_spec(ExportPlan *plan, const EpisodeSpec *spec)
{
    size_t index = 0;
    while (index < plan->specs.count &&
           !(button_set_is_equal(&plan->specs.items[index].buttons, &spec->buttons) &&
             observation_set_is_equal(&plan->specs.items[index].observations, &spec->observations)))
        index++;
    if (index == plan->specs.count)
        array_push(&plan->specs, *spec);
    return index;
}

static bool add_entry(void *context, void *own, size_t index, Error *error)
{
    (void)error;
    ExportScan *scan = context;
    ExportPlan *plan = scan->plan;
    PlanEntry *entry = &plan->entries.items[index];
    const PlanWorker *worker = own;
    entry->spec = intern_spec(plan, &worker->loaded.episode.row.spec);
    plan->counts[entry->status]++;

    // These bytes are the ones that Unreal SimTrace's checker hashes.
    Bytes line = {0};
    bytes_format(&line, "%s%c%s\n", entry->name, '\0', worker->identity.text);
    sha256_add(&scan->source_hash, bytes_span(&line));
    array_free(&line);

    if (worker->loaded.was_read) {
        const EpisodeRow *row = &worker->loaded.episode.row;
        json_object_set_new(plan->engine_versions, row->engine_version, json_null());
        json_object_set_new(plan->git_revisions, row->git_revision, json_null());
    }
    return true;
}

static void clear_worker(void *worker)
{
    loaded_episode_free(&((PlanWorker *)worker)->loaded);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const PlanEntry *)a)->name, ((const PlanEntry *)b)->name);
}

// A part need not check the others' episodes, unless their seeds decide its splits.
static void divide_into_parts(ExportPlan *plan)
{
    size_t count = plan->entries.count;
    plan->entries.count = 0;
    for (size_t i = 0; i < count; i++) {
        PlanEntry entry = plan->entries.items[i];
        entry.part = (int64_t)i * plan->options.parts / (int64_t)count;
        if (export_plan_writes(plan, &entry) || plan->options.rule == SPLIT_RULE_RANK)
            plan->entries.items[plan->entries.count++] = entry;
    }
}

bool export_plan_scan(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                      ImageCheck image_check, Error *error)
{
    *plan = (ExportPlan){source, *options, .engine_versions = json_object(),
                         .git_revisions = json_object()};
    array_for_each (name, &source->names)
        array_push(&plan->entries, (PlanEntry){*name});
    if (!source_check_not_empty(source, error))
        return false;
    qsort(plan->entries.items, plan->entries.count, sizeof(PlanEntry), compare_names);
    divide_into_parts(plan);
    size_t count = plan->entries.count;

    ExportScan scan = {plan, image_check, sha256_start()};
    Progress progress = progress_start((int64_t)count, "episodes checked");
    bool ok = parallel_run(&(Parallel){count, &scan, sizeof(PlanWorker), scan_episode, add_entry,
                                       clear_worker, &progress},
                           error);
    plan->source_sha256 = sha256_finish(&scan.source_hash);
    return ok;
}

void export_plan_free(ExportPlan *plan)
{
    array_for_each (entry, &plan->entries) {
        free(entry->detail);
        free(entry->published_detail);
        array_free(&entry->spans);
    }
    array_free(&plan->entries);
    array_free(&plan->used);
    array_free(&plan->specs);
    json_decref(plan->engine_versions);
    json_decref(plan->git_revisions);
}

bool export_plan_find_camera(const ExportPlan *plan, bool stored_images_only, CameraDef *camera,
                             Error *error)
{
    const PlanEntry *first = NULL;
    array_for_each (entry, &plan->entries) {
        if (entry->status != EXPORT_USED || (stored_images_only && entry->capture.every == 0))
            continue;
        first = first ? first : entry;
        if (entry->camera.fov_deg != first->camera.fov_deg)
            return error_input(error,
                               "%s has a field of view of %.15g degrees and %s of %.15g, so their "
                               "images cannot be mixed. Choose episodes with --where \"spec ->> "
                               "'fov_deg' = %.15g\"",
                               first->name, first->camera.fov_deg, entry->name,
                               entry->camera.fov_deg, first->camera.fov_deg);
    }
    *camera = first ? first->camera : (CameraDef){0};
    return true;
}

void export_plan_leave_out(ExportPlan *plan, PlanEntry *entry, ExportStatus status,
                           const char *detail)
{
    plan->counts[entry->status]--;
    plan->counts[status]++;
    entry->status = status;
    entry->detail = detail ? text_duplicate(detail) : NULL;
}

static bool refuse(const ExportPlan *plan, ExportStatus status, const char *fault,
                   const char *way_out, Error *error)
{
    int64_t count = plan->counts[status];
    if (count == 0)
        return true;
    const PlanEntry *first = plan->entries.items;
    while (first->status != status)
        first++;
    error_set(error, ERROR_FAILED,
              "nothing was written, because %" PRId64 " %s %s%s %s. %s, or add --skip-invalid",
              count, count == 1 ? "episode is" : "episodes are", fault,
              count == 1 ? ":" : ", starting with", first->name, way_out);
    text_make_printable(error->message);
    return false;
}

static bool place_in_splits(ExportPlan *plan, Error *error)
{
    Array(const char *) names = {0};
    array_for_each (entry, &plan->entries)
        if (entry->status == EXPORT_USED)
            array_push(&names, entry->name);
    Placement *placements = memory_new(names.count + 1, sizeof *placements), *next = placements;
    const TrainingOptions *options = &plan->options;
    SplitOptions split = {options->split_unit, options->rule, options->split_seed};
    bool ok =
        episode_splits_find(plan->source, &split, names.items, names.count, placements, error);
    array_for_each (entry, &plan->entries)
        if (entry->status == EXPORT_USED)
            entry->placement = *next++;
    free(placements);
    array_free(&names);
    return ok;
}

static void leave_out_conflict(ExportPlan *plan, PlanEntry *entry)
{
    const Placement *own = &entry->placement;
    char detail[ERROR_MESSAGE_MAX];
    if (own->conflict == SPLIT_SHARED_COURSE)
        TEXT_FORMAT(detail,
                    "%s is left out: seed %" PRId64 " falls in %s, but seed %" PRId64
                    " has the same course in %s",
                    entry->name, own->seed, SPLIT_NAMES[own->split], own->layout_seed,
                    SPLIT_NAMES[own->layout_split]);
    else
        TEXT_FORMAT(detail, "%s is left out: %s", entry->name,
                    own->conflict == SPLIT_MIXED_PARTICIPANTS
                        ? "it has people of different splits. --split rank keeps those who "
                          "played together in one"
                        : "it repeats an episode that the source lacks, whose player is unknown");
    export_plan_leave_out(plan, entry, export_status_of_conflict(own->conflict), detail);
}

const EpisodeSpec *export_plan_spec(const ExportPlan *plan)
{
    static const EpisodeSpec NONE = {0};
    return plan->used.count ? &plan->specs.items[plan->used.items[0]->spec] : &NONE;
}

// Otherwise the same number of an action or an observation would mean different things.
static bool check_same_spec(const ExportPlan *plan, Error *error)
{
    array_for_each (entry, &plan->used) {
        const PlanEntry *first = plan->used.items[0];
        const EpisodeSpec *a = export_plan_spec(plan), *b = &plan->specs.items[(*entry)->spec];
        if (!button_set_is_equal(&a->buttons, &b->buttons))
            return error_input(
                error,
                "nothing was written, because the episodes differ in their buttons. Choose one "
                "kind, as with --where \"json_array_length(spec, '$.buttons') = N\" or by "
                "scenario: %s has %s, and %s has %s",
                first->name, button_set_names(&a->buttons).text, (*entry)->name,
                button_set_names(&b->buttons).text);
        if (a != b)
            return error_input(
                error,
                "nothing was written, because the episodes differ in their observations or those "
                "observations' bounds. Choose one kind with --where, by scenario or params: %s has "
                "%s, and %s has %s",
                first->name, observation_set_names(&a->observations).text, (*entry)->name,
                observation_set_names(&b->observations).text);
    }
    return true;
}

bool export_plan_finish(ExportPlan *plan, Error *error)
{
    if (!plan->options.skip_invalid &&
        !(refuse(plan, EXPORT_INVALID, "invalid", "See what `simtrace validate` finds", error) &&
          refuse(plan, EXPORT_CANNOT_BE_DRAWN, "without such images",
                 "Ask for the images as recorded", error)))
        return false;
    if (!place_in_splits(plan, error))
        return false;
    array_for_each (entry, &plan->entries) {
        if (entry->status != EXPORT_USED)
            continue;
        if (entry->placement.conflict != SPLIT_NO_CONFLICT) {
            leave_out_conflict(plan, entry);
        } else {
            array_push(&plan->used, entry);
            plan->split_counts[entry->placement.split]++;
        }
    }
    if (!check_same_spec(plan, error))
        return false;
    return plan->used.count > 0 || plan->options.allow_empty || plan->options.is_one_part ||
           error_failed(error, "no episode of %s can be used for training (%s)", plan->source->path,
                        export_plan_count(plan).text);
}

ExportCounts export_plan_count(const ExportPlan *plan)
{
    ExportCounts counts = {0};
    for (ExportStatus status = EXPORT_USED + 1; status < EXPORT_STATUS_COUNT; status++) {
        size_t length = strlen(counts.text);
        if (plan->counts[status] > 0)
            text_format(counts.text + length, sizeof counts.text - length, "%s%" PRId64 " %s",
                        length ? ", " : "", plan->counts[status], EXPORT_STATUS_NAMES[status]);
    }
    return counts;
}

bool export_plan_read_again(const ExportPlan *plan, const PlanEntry *entry, LoadedEpisode *loaded,
                            Error *error)
{
    if (source_read(plan->source, entry->name, loaded) && loaded->findings.errors == 0) {
        Sha256Text digest;
        if (export_plan_fingerprint(&loaded->episode, &digest) == entry->fingerprint)
            return true;
    }
    return error_failed(error, "%s was changed or deleted during the export. Run it again",
                        entry->name);
}

// dataset.json and left_out.jsonl

static const char *const ALGORITHMS[] = {
    [SPLIT_RULE_STABLE] = "stable: the first 8 bytes of SHA-256(split_seed:seed), modulo 10",
    [SPLIT_RULE_RANK] = "rank: seeds in order of SHA-256(split_seed:seed), cut 80/10/10",
};

static const char *const PARTICIPANT_ALGORITHMS[] = {
    [SPLIT_RULE_STABLE] = "stable: the first 8 bytes of SHA-256(split_seed:name), modulo 10",
    [SPLIT_RULE_RANK] = "rank: groups who played together, in order of "
                        "SHA-256(split_seed:first name), cut 80/10/10",
};

static const char *const EXPLANATIONS[EXPORT_STATUS_COUNT] = {
    [EXPORT_INPUT_REPLAY] = "it repeats its parent's actions",
    [EXPORT_INCOMPLETE] = "it was cut short, and has no end",
    [EXPORT_UNCOUNTED] = "it is a study's attempt that did not count, or repeats one",
    [EXPORT_OTHER_PAWNS] = "a bot played it, to fill an environment's match",
    [EXPORT_FILLED] = "each of its samples has an action that the server filled in",
    [EXPORT_ONE_FRAME] = "no action of its own follows any of its frames",
};

json_t *export_plan_split_counts_json(const int64_t counts[SPLIT_COUNT])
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

json_t *export_plan_split_json(const ExportPlan *plan)
{
    const TrainingOptions *options = &plan->options;
    // People's names are not listed, because an export may be published.
    bool is_by_seed = options->split_unit == SPLIT_BY_SEED;
    return json_pack("{ss ss sI so* so}", "unit", SPLIT_UNIT_NAMES[options->split_unit],
                     "algorithm", (is_by_seed ? ALGORITHMS : PARTICIPANT_ALGORITHMS)[options->rule],
                     "split_seed", (json_int_t)options->split_seed, "seed_assignments",
                     is_by_seed ? seed_assignments(plan) : NULL, "episode_counts",
                     export_plan_split_counts_json(plan->split_counts));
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

void export_plan_add_source_json(const ExportPlan *plan, json_t *dataset)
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

json_t *export_plan_left_out_json(const ExportPlan *plan)
{
    json_t *counts = json_object();
    for (ExportStatus status = EXPORT_USED + 1; status < EXPORT_STATUS_COUNT; status++)
        json_object_set_new(counts, EXPORT_STATUS_NAMES[status],
                            json_integer(plan->counts[status]));
    return counts;
}

static json_t *left_out_line(const PlanEntry *entry)
{
    // A folder's name may be any bytes.
    char name[NAME_MAX + 1];
    TEXT_COPY(name, entry->name);
    text_make_printable(name);
    const char *detail = entry->published_detail ? entry->published_detail : entry->detail;
    return json_pack("{ss ss ss}", "episode_id", name, "reason", EXPORT_STATUS_NAMES[entry->status],
                     "detail", detail ? detail : EXPLANATIONS[entry->status]);
}

static bool write_left_out(const ExportPlan *plan, const Output *output, Error *error)
{
    HashedFile file;
    Bytes line = {0};
    hashed_file_open(&file, output, LEFT_OUT_FILE);
    array_for_each (entry, &plan->entries) {
        if (entry->status == EXPORT_USED)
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

bool export_plan_write_json(const ExportPlan *plan, const json_t *dataset, const Output *output,
                            Error *error)
{
    Bytes text = {0};
    json_text_document(&text, dataset);
    bool ok = write_left_out(plan, output, error) &&
              output_write(output, DATASET_FILE, bytes_span(&text), error);
    array_free(&text);
    return ok;
}
