#include "client/dataset/export/transitions.h"

#include <errno.h>

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/export/event_json.h"
#include "client/dataset/export/features.h"
#include "client/dataset/export/hashed_file.h"
#include "client/util/json_text.h"
#include "client/util/parallel.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/store/episode_rows.h"
#include "common/store/layout.h"

// Lines
//
// The text of the training index, a piece of an episode at a time.

#define TRANSITIONS_SCHEMA_VERSION 1

// The most lines in a piece. They take about 2 MB, and an ordinary episode fits in one.
#define PIECE_LINES 2048

typedef enum IndexFile {
    INDEX_TRANSITIONS,
    INDEX_SENSOR_POLICY, // the lines whose first frame has images, and led to a decision
    INDEX_FILE_COUNT,
} IndexFile;

// A zeroed one is empty.
typedef struct TransitionLines {
    Bytes text[INDEX_FILE_COUNT];
    int64_t counts[INDEX_FILE_COUNT];
} TransitionLines;

// Numbers are slow to format, so text that comes twice is kept.
typedef struct LineCache {
    const Episode *episode;
    Bytes identity; // the keys that every line of the episode shares
    Bytes state;    // one line's outcome is the next one's observation
    Bytes task;     // the keys of the frame before the outcome
    Bytes camera;   // the pose and intrinsics of that frame
    TaskTexts outcome_task;
    Bytes events; // scratch
} LineCache;

// The frame that the first exported action follows.
static int32_t first_observation(const PlanEntry *entry)
{
    return MAX(entry->spans.items[0].first, 1) - 1;
}

static size_t transition_lines_piece_count(const PlanEntry *entry)
{
    return (size_t)(entry->frame_count - first_observation(entry) - 1 + PIECE_LINES - 1) /
           PIECE_LINES;
}

static void put_step(Bytes *out, LineCache *cache, const FrameRow *outcome)
{
    bytes_format(out,
                 ",\"observation_sim_frame\":%d,\"action_sim_frame\":%d,\"outcome_sim_frame\":%d"
                 ",\"observation_state\":",
                 outcome->sim_frame - 1, outcome->sim_frame, outcome->sim_frame);
    bytes_append(out, cache->state.items, cache->state.count);
    bytes_append_text(out, ",\"action\":");
    features_put_action(out, &cache->episode->row.spec.buttons, outcome, frame_action_number);
    cache->state.count = 0;
    features_put_state(&cache->state, outcome);
    bytes_append_text(out, ",\"outcome_state\":");
    bytes_append(out, cache->state.items, cache->state.count);
}

static void put_paths(Bytes *out, const EpisodeRow *row, int32_t sim_frame, bool has_images)
{
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        bytes_format(out, ",\"%s_path\":", SENSORS[sensor].name);
        if (has_images)
            json_text_string(
                out, path_join(row->episode_id, layout_image_name(sensor, sim_frame).text).text);
        else
            bytes_append_text(out, "null");
    }
}

// The frame is NULL if it has no images.
static void put_camera(Bytes *out, const EpisodeRow *row, const FrameRow *frame)
{
    if (!frame) {
        bytes_append_text(out, ",\"camera_to_world\":null,\"intrinsics\":null");
        return;
    }
    float pose[4 * 4], intrinsics[3 * 3];
    Image image = {row->setup.capture.width, row->setup.capture.height};
    image.camera_to_world = pose;
    image.intrinsics = intrinsics;
    image_set_camera(&image, frame_images_recorded_camera(row, frame), row->spec.camera);
    frame_images_put_matrix(out, "camera_to_world", &image, SENSOR_CAMERA_TO_WORLD);
    frame_images_put_matrix(out, "intrinsics", &image, SENSOR_INTRINSICS);
}

static void put_result(Bytes *out, LineCache *cache, const FrameView *view)
{
    const FrameRow *outcome = view->frame;
    bytes_format(out, ",\"collision\":%s,\"combat_events\":", json_text_flag(outcome->collision));
    event_json_combat_list(out, view->events, view->event_count);
    array_push(out, ',');
    features_put_ending(out, &cache->episode->row, outcome);
    bytes_format(out, ",\"input_source\":\"%s\"", outcome->filled ? "filled" : "client");
    bytes_format(out,
                 ",\"cut\":%s,\"steered\":%s,\"applied_action\":", json_text_flag(outcome->cut),
                 json_text_flag(outcome->steered));
    features_put_action(out, &cache->episode->row.spec.buttons, outcome, frame_applied_number);
    bytes_append_text(out, ",\"events\":");
    cache->events.count = 0;
    event_json_add_items(&cache->events, view->events, view->event_count);
    event_json_list_as_string(out, &cache->events);
    bytes_format(out, ",\"health\":%d", outcome->health);
    bytes_append(out, cache->task.items, cache->task.count);
    features_put_observations(out, "outcome_observations", &cache->episode->row.spec.observations,
                              &cache->outcome_task);
}

// `has_images` and `is_decision` are of the frame before the outcome.
static void add_line(TransitionLines *lines, LineCache *cache, const FrameView *view,
                     bool has_images, bool is_decision)
{
    const EpisodeRow *row = &cache->episode->row;
    const FrameRow *outcome = view->frame;
    Bytes *out = &lines->text[INDEX_TRANSITIONS];
    size_t start = out->count;

    char id[ID_SIZE + 16];
    TEXT_FORMAT(id, "%s:%06d", row->episode_id, outcome->sim_frame);
    bytes_format(out, "{\"schema_version\":%d,\"transition_id\":", TRANSITIONS_SCHEMA_VERSION);
    json_text_string(out, id);
    array_push(out, ',');
    bytes_append(out, cache->identity.items, cache->identity.count);
    put_step(out, cache, outcome);
    put_paths(out, row, outcome->sim_frame - 1, has_images);
    bytes_append(out, cache->camera.items, cache->camera.count);
    put_result(out, cache, view);
    bytes_format(out, ",\"decision\":%s}\n", json_text_flag(is_decision));

    lines->counts[INDEX_TRANSITIONS]++;
    if (has_images && is_decision) {
        bytes_append(&lines->text[INDEX_SENSOR_POLICY], out->items + start, out->count - start);
        lines->counts[INDEX_SENSOR_POLICY]++;
    }
}

static bool add_span(TransitionLines *lines, LineCache *cache, FrameCursor *cursor, ActionSpan span,
                     Error *error)
{
    FrameView view;
    if (!frame_cursor_seek(cursor, span.first - 1, &view, error) ||
        !frame_cursor_task(cursor, span.first - 1, &cache->outcome_task, error))
        return false;
    cache->state.count = 0;
    features_put_state(&cache->state, view.frame);
    for (int32_t frame = span.first; frame <= span.last; frame++) {
        bool has_images = view.capture != NULL;
        cache->task.count = cache->camera.count = 0;
        put_camera(&cache->camera, &cache->episode->row, has_images ? view.frame : NULL);
        features_put_task(&cache->task, &cache->episode->row.spec.observations,
                          &cache->outcome_task);
        if (!frame_cursor_seek(cursor, frame, &view, error) ||
            !frame_cursor_task(cursor, frame, &cache->outcome_task, error))
            return false;
        add_line(lines, cache, &view, has_images, action_span_is_decision(&span, frame - 1));
    }
    return true;
}

// Replaces the lines with that piece of an episode, which is valid and complete.
static bool transition_lines_format(TransitionLines *lines, const Episode *episode,
                                    const PlanEntry *entry, size_t piece, Error *error)
{
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        lines->text[file].count = 0;
        lines->counts[file] = 0;
    }
    int32_t first = first_observation(entry) + (int32_t)piece * PIECE_LINES;
    int32_t last = MIN(first + PIECE_LINES, episode->row.frame_count - 1);

    LineCache cache = {episode};
    FrameCursor cursor = {episode};
    features_put_identity(&cache.identity, &episode->row, entry->placement.split);
    bool ok = true;
    // The last span that begins before the piece may reach into it.
    size_t index = MAX(ROWS_LOWER_BOUND(&entry->spans, first + 1), (size_t)1) - 1;
    for (; ok && index < entry->spans.count && entry->spans.items[index].first <= last; index++) {
        ActionSpan span = entry->spans.items[index];
        span.first = MAX(span.first, first + 1);
        span.last = MIN(span.last, last);
        ok = span.first > span.last || add_span(lines, &cache, &cursor, span, error);
    }
    frame_cursor_free(&cursor);
    array_free(&cache.identity);
    array_free(&cache.state);
    array_free(&cache.task);
    array_free(&cache.camera);
    array_free(&cache.events);
    return ok;
}

static void transition_lines_free(TransitionLines *lines)
{
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++)
        array_free(&lines->text[file]);
}

// Files
//
// The second pass of the training index: streams its two files.

typedef struct IndexTotals {
    Sha256Text sha256;
    int64_t lines, lines_by_split[SPLIT_COUNT];
} IndexTotals;

// By IndexFile.
static const char *const INDEX_FILE_NAMES[] = {"transitions.jsonl", "sensor_policy.jsonl"};

typedef struct Writer {
    const ExportPlan *plan;
    HashedFile files[INDEX_FILE_COUNT];
    IndexTotals *totals;
    Progress progress;
} Writer;

// One parallel batch: either short episodes, one each, or the pieces of one long episode.
typedef struct WorkBatch {
    Writer *writer;
    PlanEntry *const *entries;
    const Episode *long_episode;
} WorkBatch;

typedef struct IndexWorker {
    LoadedEpisode loaded;
    TransitionLines lines;
    Split split;
} IndexWorker;

static bool format_short_episode(void *context, void *own, size_t index, Error *error)
{
    const WorkBatch *batch = context;
    const PlanEntry *entry = batch->entries[index];
    IndexWorker *worker = own;
    if (!export_plan_read_again(batch->writer->plan, entry, &worker->loaded, error))
        return false;
    worker->split = entry->placement.split;
    return transition_lines_format(&worker->lines, &worker->loaded.episode, entry, 0, error);
}

static bool format_piece(void *context, void *own, size_t piece, Error *error)
{
    const WorkBatch *batch = context;
    IndexWorker *worker = own;
    worker->split = batch->entries[0]->placement.split;
    return transition_lines_format(&worker->lines, batch->long_episode, batch->entries[0], piece,
                                   error);
}

static bool write_lines(void *context, void *own, size_t index, Error *error)
{
    (void)index;
    Writer *writer = ((WorkBatch *)context)->writer;
    const IndexWorker *worker = own;
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        hashed_file_write(&writer->files[file], bytes_span(&worker->lines.text[file]));
        if (!hashed_file_check(&writer->files[file], error))
            return false;
        writer->totals[file].lines += worker->lines.counts[file];
        writer->totals[file].lines_by_split[worker->split] += worker->lines.counts[file];
    }
    progress_update(&writer->progress, writer->totals[INDEX_TRANSITIONS].lines, 0);
    return true;
}

static void clear_worker(void *own)
{
    IndexWorker *worker = own;
    loaded_episode_free(&worker->loaded);
    transition_lines_free(&worker->lines);
}

static bool format_in_parallel(WorkBatch batch, size_t count, ParallelStep *format, Error *error)
{
    return parallel_run(
        &(Parallel){count, &batch, sizeof(IndexWorker), format, write_lines, clear_worker}, error);
}

static bool write_long_episode(Writer *writer, PlanEntry *const *entry, Error *error)
{
    LoadedEpisode loaded = {0};
    bool ok = export_plan_read_again(writer->plan, *entry, &loaded, error) &&
              format_in_parallel((WorkBatch){writer, entry, &loaded.episode},
                                 transition_lines_piece_count(*entry), format_piece, error);
    loaded_episode_free(&loaded);
    return ok;
}

static bool write_episodes(Writer *writer, Error *error)
{
    PlanEntry *const *next = writer->plan->used.items;
    PlanEntry *const *end = next + writer->plan->used.count;
    while (next < end) {
        PlanEntry *const *first = next;
        while (next < end && transition_lines_piece_count(*next) == 1)
            next++;
        if (!format_in_parallel((WorkBatch){writer, first}, (size_t)(next - first),
                                format_short_episode, error) ||
            (next < end && !write_long_episode(writer, next++, error)))
            return false;
    }
    return true;
}

// The plan is finished. With no output it only takes the totals, which start zeroed.
static bool index_write(const ExportPlan *plan, const Output *output,
                        IndexTotals totals[INDEX_FILE_COUNT], Error *error)
{
    int64_t line_count = 0;
    array_for_each (entry, &plan->used)
        line_count += plan_entry_transition_count(*entry);
    Writer writer = {plan, .totals = totals, .progress = progress_start(line_count, "transitions")};
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++)
        hashed_file_open(&writer.files[file], output, INDEX_FILE_NAMES[file]);

    bool ok = write_episodes(&writer, error);
    progress_erase(&writer.progress);
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        hashed_file_close(&writer.files[file]);
        totals[file].sha256 = writer.files[file].sha256;
        ok = ok && hashed_file_check(&writer.files[file], error);
    }
    return ok;
}

// dataset.json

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
    CameraDef camera;
    if (export_plan_find_camera(plan, true, &camera, &(Error){0}) && camera.fov_deg != 0)
        json_object_set_new(sensor, "horizontal_fov_deg", json_real(camera.fov_deg));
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
    json_t *split = export_plan_split_json(plan);
    json_object_set_new(split, "transition_counts",
                        export_plan_split_counts_json(all->lines_by_split));
    json_object_set_new(split, "sensor_policy_sample_counts",
                        export_plan_split_counts_json(seen->lines_by_split));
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
    export_plan_add_source_json(plan, dataset);
    features_add_names(dataset, &export_plan_spec(plan)->buttons);
    json_object_set_new(dataset, "causal_alignment", alignment_json());
    json_object_set_new(dataset, "sensor", sensor_json(plan));
    add_counts(dataset, plan, totals);
    add_files(dataset, totals);
    json_object_set_new(dataset, "generation_sha256", generation_hash(dataset, plan));
    json_object_set_new(dataset, "complete", json_true());
}

static bool check_has_files(const Source *source, Error *error)
{
    return source->root.text[0] ||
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
        export_plan_finish(plan, error) &&
        (!output || export_plan_find_camera(plan, true, &(CameraDef){0}, error)) &&
        index_write(plan, output, totals, error)) {
        describe(dataset, plan, totals);
        if (!output || export_plan_write_json(plan, dataset, output, error))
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
