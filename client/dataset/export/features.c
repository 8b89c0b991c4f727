#include "client/dataset/export/features.h"

#include <inttypes.h>

#include "client/util/json_text.h"

static const char *const STATE_NAMES[STATE_FEATURES] = {
    "position_x_cm",    "position_y_cm",      "position_z_cm",      "rotation_pitch_deg",
    "rotation_yaw_deg", "rotation_roll_deg",  "velocity_x_cm_s",    "velocity_y_cm_s",
    "velocity_z_cm_s",  "goal_relative_x_cm", "goal_relative_y_cm", "goal_relative_z_cm",
};

static void put_list(Bytes *out, const double *values, size_t count)
{
    array_push(out, '[');
    json_text_numbers(out, values, count);
    array_push(out, ']');
}

void features_of_state(const FrameRow *frame, double values[STATE_FEATURES])
{
    const PawnState *state = &frame->state;
    Vec3 position = state->position_cm, velocity = state->velocity_cm_s;
    Vec3 goal = frame->goal_relative_cm;
    double state_values[STATE_FEATURES] = {
        position.x, position.y, position.z, state->pitch_deg, state->yaw_deg, frame->roll_deg,
        velocity.x, velocity.y, velocity.z, goal.x,           goal.y,         goal.z,
    };
    memcpy(values, state_values, sizeof state_values);
}

void features_put_state(Bytes *out, const FrameRow *frame)
{
    double values[STATE_FEATURES];
    features_of_state(frame, values);
    put_list(out, values, COUNT_OF(values));
}

void features_put_action(Bytes *out, const ButtonSet *buttons, const FrameRow *frame,
                         double (*number_of)(const FrameRow *, int))
{
    double values[ACTION_NUMBERS_MAX];
    for (int i = 0; i < action_number_count(buttons); i++)
        values[i] = number_of(frame, i);
    put_list(out, values, (size_t)action_number_count(buttons));
}

void features_put_identity(Bytes *out, const EpisodeRow *row, Split split)
{
    bytes_format(out, "\"split\":\"%s\",\"episode_id\":", SPLIT_NAMES[split]);
    json_text_string(out, row->episode_id);
    bytes_format(out, ",\"mode\":\"%s\",\"seed\":%" PRId64, MODE_NAMES[row->setup.mode],
                 row->setup.seed);
    bytes_append_text(out, ",\"course_hash\":");
    json_text_string(out, row->course_hash);
}

void features_put_ending(Bytes *out, const EpisodeRow *row, const FrameRow *outcome)
{
    bool done = outcome->sim_frame == row->frame_count - 1;
    bytes_format(out, "\"done\":%s,\"end_reason\":\"%s\",\"is_success\":%s", json_text_flag(done),
                 done ? ending_name(&row->ending) : "",
                 json_text_flag(done && ending_is_success(&row->ending)));
}

// With a point in each number, so that a reader that infers types finds floats in every line.
static void put_as_floats(Bytes *out, const char *list)
{
    array_push(out, *list++);
    while (*list) {
        size_t length = strcspn(list, ",]");
        bytes_append(out, list, length);
        if (strcspn(list, ".e,]") == length)
            bytes_append_text(out, ".0");
        array_push(out, list[length]);
        list += length + 1;
    }
}

void features_put_observations(Bytes *out, const char *key, const ObservationSet *set,
                               const TaskTexts *texts)
{
    if (set->count == 0)
        return;
    bytes_format(out, ",\"%s\":", key);
    for (int i = 0; i < set->count; i++) {
        bytes_format(out, "%c\"%s\":", i ? ',' : '{', set->items[i].name);
        put_as_floats(out, texts->observations[i]);
    }
    array_push(out, '}');
}

void features_put_task(Bytes *out, const ObservationSet *set, const TaskTexts *texts)
{
    bytes_append_text(out, ",\"instruction\":");
    json_text_string(out, texts->instruction);
    features_put_observations(out, "observations", set, texts);
}

static json_t *names_json(const char *const *names, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_string(names[i]));
    return list;
}

void features_add_names(json_t *dataset, const ButtonSet *buttons)
{
    const char *action_names[ACTION_NUMBERS_MAX];
    for (int i = 0; i < action_number_count(buttons); i++)
        action_names[i] = action_number_name(buttons, i);
    json_object_set_new(dataset, "state_features", names_json(STATE_NAMES, COUNT_OF(STATE_NAMES)));
    json_object_set_new(dataset, "action_features",
                        names_json(action_names, (size_t)action_number_count(buttons)));
}
