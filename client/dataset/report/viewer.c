#include "client/dataset/report/viewer.h"

#include "client/dataset/check/check.h"
#include "client/dataset/draw/shot_outcome.h"
#include "client/dataset/report/course_map.h"
#include "client/dataset/report/episode_facts.h"
#include "client/util/json_safe.h"
#include "proto/messages/script_event_format.h"

#define EVENT_TEXT_SIZE 200

// The columns of `frames` that the viewer shows.
static const char *const COLUMNS[] = {
    "move_right", "move_forward", "look_yaw", "look_pitch", "jump_pressed", "fire_pressed",
    "filled",     "collision",    "x_cm",     "y_cm",       "z_cm",         "yaw_deg",
    "vx_cm_s",    "vy_cm_s",      "buttons",  "reward",
};

static json_t *columns_json(const FrameRows *frames)
{
    json_t *columns = json_object();
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const Field *field = field_find(FRAME_FIELDS, COLUMNS[i], strlen(COLUMNS[i]));
        json_t *values = json_array();
        array_for_each (frame, frames) {
            FieldNumber value = field_get(field, frame);
            json_array_append_new(values, field->type == FIELD_DOUBLE
                                              ? value_number(value.as_double)
                                              : json_integer(value.as_int32));
        }
        json_object_set_new(columns, COLUMNS[i], values);
    }
    return columns;
}

// Null for a shot, which the viewer draws, and for an event without data.
static json_t *event_text_json(const EventRow *event, const json_t *data)
{
    char text[EVENT_TEXT_SIZE] = "";
    if (!script_event_describe(event->event, event->data, text, sizeof text) &&
        json_object_size(data) > 0 && !text_equal(event->event, "shot") &&
        !event_is_shot_outcome(event)) {
        char *dumped = json_dumps(data, JSON_REAL_PRECISION(5));
        TEXT_COPY(text, dumped ? dumped : "");
        free(dumped);
    }
    return value_text(text);
}

// Of the data it takes only numbers unless `with_text`, since anything may have been put there.
static json_t *event_json(const EventRow *event, bool with_text)
{
    json_t *object = json_pack("{si so so}", "frame", event->sim_frame, "event",
                               value_text(event->event), "target_id", value_text(event->target_id));
    json_t *data = json_loads(event->data, 0, NULL);
    if (with_text)
        json_object_set_new(object, "text", event_text_json(event, data));
    Vec3 impact_cm;
    double distance_cm;
    if (json_unpack(data, "{s[FFF] sF}", "impact_position_cm", &impact_cm.x, &impact_cm.y,
                    &impact_cm.z, "distance_cm", &distance_cm) == 0) {
        json_object_set_new(object, "impact_cm", course_map_point_json(impact_cm));
        json_object_set_new(object, "distance_cm", value_number(distance_cm));
    }
    json_decref(data);
    return object;
}

// A shot at a wall is a `hit` in the rows, and a miss to the person who looks at it.
static bool put_shot_outcome(json_t *object, ShotClassifier *shots, const EventRow *event,
                             Error *error)
{
    if (!event_is_shot_outcome(event))
        return true;
    ShotOutcome outcome;
    if (!shot_classify(shots, event, &outcome, error))
        return false;
    json_object_set_new(object, "kind", json_string(shot_outcome_is_hit(outcome) ? "hit" : "miss"));
    json_object_set_new(object, "struck", json_string(SHOT_OUTCOME_NAMES[outcome]));
    return true;
}

// The viewer lists each new instruction among the events. With no `events`, it only sets
// `previous`.
static bool put_instruction(json_t *events, FrameCursor *cursor, int32_t frame,
                            char previous[INSTRUCTION_SIZE], Error *error)
{
    TaskTexts texts;
    if (!frame_cursor_task(cursor, frame, &texts, error))
        return false;
    if (events && texts.instruction[0] && !text_equal(texts.instruction, previous))
        json_array_append_new(events,
                              json_pack("{si ss so}", "frame", frame, "event", "instruction",
                                        "text", value_text(texts.instruction)));
    text_copy(previous, INSTRUCTION_SIZE, texts.instruction);
    return true;
}

// It ends before the first frame whose events would not all fit, so that what it shows is whole.
static bool read_clip(const LoadedEpisode *loaded, ClipRequest request, FrameRows *frames,
                      json_t *events, Error *error)
{
    const Episode *episode = &loaded->episode;
    FrameCursor cursor = {episode};
    ShotClassifier shots = {episode, loaded->source};
    char instruction[INSTRUCTION_SIZE] = "";
    int32_t first = request.frames.first, end = MIN(episode->row.frame_count, request.frames.end);
    bool ok = first == 0 || put_instruction(NULL, &cursor, first - 1, instruction, error);
    for (int32_t frame = first; ok && frame < end; frame++) {
        FrameView view;
        ok = frame_cursor_seek(&cursor, frame, &view, error);
        if (!ok || json_array_size(events) + view.event_count > request.events_max)
            break;
        array_push(frames, *view.frame);
        for (size_t i = 0; ok && i < view.event_count; i++) {
            json_t *event = event_json(&view.events[i], !request.anonymous);
            json_array_append_new(events, event);
            ok = put_shot_outcome(event, &shots, &view.events[i], error);
        }
        ok = ok &&
             (request.anonymous || put_instruction(events, &cursor, frame, instruction, error));
    }
    shot_classifier_free(&shots);
    frame_cursor_free(&cursor);
    return ok;
}

// The frames at which the pawn was put somewhere, and did not walk there.
static json_t *jumps_json(const FrameRows *frames)
{
    json_t *jumps = json_array();
    array_for_each (frame, frames)
        if (frame->cut)
            json_array_append_new(jumps, json_integer(frame->sim_frame));
    return jumps;
}

static json_t *read_events(LoadedEpisode *loaded, ClipRequest request, FrameRows *frames,
                           Error *error)
{
    json_t *events = json_array(), *clip = NULL;
    if ((check_frames(loaded, request.frames) ||
         loaded_episode_is_valid(loaded, ERROR_FAILED, error)) &&
        read_clip(loaded, request, frames, events, error) &&
        (frames->count > 0 ||
         error_failed(error, "frame %d has too many events to show", request.frames.first)))
        clip = json_pack("{sO so si}", "events", events, "jumps", jumps_json(frames), "end_frame",
                         request.frames.first + (int32_t)frames->count);
    json_decref(events);
    return clip;
}

static json_t *about_json(const EpisodeRow *row)
{
    // The seed is text, because JavaScript's numbers cannot hold every one.
    return json_pack("{so sb si so ss so so so so so si sb}", "scenario",
                     value_text(row->setup.scenario), "success", episode_succeeded(row),
                     "branch_frame", row->branch_frame, "episode_id", value_text(row->episode_id),
                     "mode", MODE_NAMES[row->setup.mode], "seed",
                     json_sprintf("%lld", (long long)row->setup.seed), "end_reason",
                     value_text(episode_outcome(row) ? ending_name(&row->ending) : NULL),
                     "client_name", value_text(row->client_name), "tag", value_text(row->setup.tag),
                     "parent_episode_id", value_text(row->parent_episode_id), "frame_count",
                     row->frame_count, "foreign", episode_is_foreign(row));
}

json_t *viewer_events_json(LoadedEpisode *loaded, ClipRequest request, Error *error)
{
    FrameRows frames = {0};
    json_t *clip = read_events(loaded, request, &frames, error);
    array_free(&frames);
    return clip;
}

json_t *viewer_data_json(LoadedEpisode *loaded, ClipRequest request, Error *error)
{
    const Episode *episode = &loaded->episode;
    FrameRows frames = {0};
    json_t *clip = read_events(loaded, request, &frames, error);
    FrameRange range = {request.frames.first, request.frames.first + (int32_t)frames.count};
    json_t *changes = clip ? course_map_changes_json(episode, range, error) : NULL;
    if (changes) {
        json_object_update_new(clip, about_json(&episode->row));
        json_object_set_new(clip, "match_id",
                            value_text(episode_is_shared(episode) ? episode->row.match_id : NULL));
        json_object_set_new(clip, "first_frame", json_integer(range.first));
        json_object_set_new(clip, "columns", columns_json(&frames));
        json_object_set_new(clip, "buttons",
                            button_set_to_json(&episode->row.spec.buttons, BUTTONS_ALL));
        json_object_set_new(clip, "outline", course_map_json(episode));
        json_object_set_new(clip, "actor_changes", changes);
        json_object_set_new(clip, "depth_range_cm", json_real(DEPTH_RANGE_CM));
        json_object_set_new(clip, "fov_deg", json_real(episode->row.spec.camera.fov_deg));
    } else {
        json_decref(clip);
    }
    array_free(&frames);
    return changes ? clip : NULL;
}
