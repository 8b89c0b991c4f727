#include "client/dataset/export/transition_lines.h"

#include "client/dataset/export/features.h"
#include "client/dataset/export/json_text.h"
#include "common/store/layout.h"

// Numbers are slow to format, so text that comes twice is kept.
typedef struct LineCache {
    const Episode *episode;
    Bytes identity; // the keys that every line of the episode shares
    Bytes state;    // one line's outcome is the next one's observation
    size_t next_event;
} LineCache;

// The frame that the first exported action follows.
static int32_t first_observation(const PlanEntry *entry)
{
    return MAX(entry->spans.items[0].first, 1) - 1;
}

size_t transition_lines_piece_count(const PlanEntry *entry)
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
    features_put_action(out, outcome->action);
    cache->state.count = 0;
    features_put_state(&cache->state, outcome);
    bytes_append_text(out, ",\"outcome_state\":");
    bytes_append(out, cache->state.items, cache->state.count);
}

static void put_paths(Bytes *out, const EpisodeRow *row, const CaptureRow *capture)
{
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        bytes_format(out, ",\"%s_path\":", SENSOR_NAMES[sensor]);
        if (capture)
            bytes_format(out, "\"%s/%s\"", row->episode_id,
                         layout_image_name(sensor, capture->sim_frame).text);
        else
            bytes_append_text(out, "null");
    }
}

static void put_result(Bytes *out, LineCache *cache, const FrameRow *outcome)
{
    bytes_format(out, ",\"collision\":%s,\"combat_events\":", json_text_flag(outcome->collision));
    json_text_combat_events(out, cache->episode, outcome->sim_frame, &cache->next_event);
    array_push(out, ',');
    features_put_ending(out, &cache->episode->row, outcome);
    bytes_format(out, ",\"input_source\":\"%s\"", outcome->filled ? "filled" : "client");
    bytes_format(out,
                 ",\"cut\":%s,\"steered\":%s,\"applied_action\":", json_text_flag(outcome->cut),
                 json_text_flag(outcome->steered));
    features_put_action(out, frame_applied_action(outcome));
    bytes_append_text(out, ",\"events\":");
    json_text_events_as_string(out, cache->episode, outcome->sim_frame, outcome->sim_frame);
}

static void add_line(TransitionLines *lines, LineCache *cache, const FrameRow *outcome,
                     bool is_decision)
{
    const EpisodeRow *row = &cache->episode->row;
    const CaptureRow *capture = episode_find_capture(cache->episode, outcome->sim_frame - 1);
    Bytes *out = &lines->text[INDEX_TRANSITIONS];
    size_t start = out->count;

    bytes_format(out, "{\"schema_version\":%d,\"transition_id\":\"%s:%06d\",",
                 TRANSITIONS_SCHEMA_VERSION, row->episode_id, outcome->sim_frame);
    bytes_append(out, cache->identity.items, cache->identity.count);
    put_step(out, cache, outcome);
    put_paths(out, row, capture);
    put_result(out, cache, outcome);
    bytes_format(out, ",\"decision\":%s}\n", json_text_flag(is_decision));

    lines->counts[INDEX_TRANSITIONS]++;
    if (capture && is_decision) {
        bytes_append(&lines->text[INDEX_SENSOR_POLICY], out->items + start, out->count - start);
        lines->counts[INDEX_SENSOR_POLICY]++;
    }
}

void transition_lines_format(TransitionLines *lines, const Episode *episode, const PlanEntry *entry,
                             size_t piece)
{
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++) {
        lines->text[file].count = 0;
        lines->counts[file] = 0;
    }
    const FrameRow *frames = episode->rows.frames.items;
    int32_t first = first_observation(entry) + (int32_t)piece * PIECE_LINES;
    int32_t last = MIN(first + PIECE_LINES, episode->row.frame_count - 1);

    LineCache cache = {episode, .next_event = json_text_first_event(episode, first + 1)};
    features_put_identity(&cache.identity, &episode->row, entry->placement.split);
    array_for_each (span, &entry->spans) {
        int32_t from = MAX(span->first, first + 1), to = MIN(span->last, last);
        if (from > to)
            continue;
        cache.state.count = 0;
        features_put_state(&cache.state, &frames[from - 1]);
        for (int32_t frame = from; frame <= to; frame++)
            add_line(lines, &cache, &frames[frame], action_span_is_decision(span, frame - 1));
    }
    array_free(&cache.identity);
    array_free(&cache.state);
}

void transition_lines_free(TransitionLines *lines)
{
    for (IndexFile file = 0; file < INDEX_FILE_COUNT; file++)
        array_free(&lines->text[file]);
}
