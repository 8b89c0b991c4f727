#include "client/dataset/report/section.h"
#include "client/dataset/report/statistics.h"

// An axis has a bin around zero, and this many on each side of it.
#define SIDE_BINS 10

// Where each bin on the positive side starts, and where the last one ends. Looking is mostly small
// corrections with a few flicks, so its bins widen.
static const double MOVE_EDGES[SIDE_BINS + 1] = {0.05, 0.15, 0.25, 0.35, 0.45,           0.55,
                                                 0.65, 0.75, 0.85, 0.95, ACTION_MOVE_MAX};
static const double LOOK_EDGES[SIDE_BINS + 1] = {0.01, 0.05, 0.1, 0.2, 0.5,            1,
                                                 2,    5,    10,  20,  ACTION_LOOK_MAX};

typedef struct Axis {
    Moments moments;
    int64_t bins[2 * SIDE_BINS + 1];
} Axis;

typedef struct ModeActions {
    int64_t frames, jumps, fires, idle;
    Axis move_right, move_forward, look_yaw, look_pitch;
} ModeActions;

static void axis_add(Axis *axis, const double *edges, double value)
{
    int steps = 0;
    while (steps < SIDE_BINS && fabs(value) >= edges[steps])
        steps++;
    axis->bins[SIDE_BINS + (value < 0 ? -steps : steps)]++;
    moments_add(&axis->moments, value);
}

static bool is_idle(const RecordedAction *action)
{
    return action->move_right == 0 && action->move_forward == 0 && action->look_yaw == 0 &&
           action->look_pitch == 0 && !action->jump && !action->fire;
}

static void add_actions(void *state, const Subject *subject)
{
    ModeActions *mode = (ModeActions *)state + subject->episode->row.setup.mode;
    array_for_each (frame, &subject->episode->rows.frames) {
        const RecordedAction *action = &frame->action;
        mode->frames++;
        mode->jumps += action->jump;
        mode->fires += action->fire;
        mode->idle += is_idle(action);
        axis_add(&mode->move_right, MOVE_EDGES, action->move_right);
        axis_add(&mode->move_forward, MOVE_EDGES, action->move_forward);
        axis_add(&mode->look_yaw, LOOK_EDGES, action->look_yaw);
        axis_add(&mode->look_pitch, LOOK_EDGES, action->look_pitch);
    }
}

static json_t *axis_json(const Axis *axis, const double *side_edges)
{
    json_t *edges = json_array(), *counts = json_array();
    for (int i = 0; i <= SIDE_BINS; i++) {
        json_array_insert_new(edges, 0, json_real(-side_edges[i]));
        json_array_append_new(edges, json_real(side_edges[i]));
    }
    for (size_t i = 0; i < COUNT_OF(axis->bins); i++)
        json_array_append_new(counts, json_integer(axis->bins[i]));
    json_t *object = moments_json(&axis->moments);
    json_object_set_new(object, "edges", edges);
    json_object_set_new(object, "counts", counts);
    return object;
}

static json_t *mode_json(const ModeActions *mode)
{
    return json_pack("{sI sI sI sI so so so so}", "frames", (json_int_t)mode->frames, "jump_frames",
                     (json_int_t)mode->jumps, "fire_frames", (json_int_t)mode->fires, "idle_frames",
                     (json_int_t)mode->idle, "move_right", axis_json(&mode->move_right, MOVE_EDGES),
                     "move_forward", axis_json(&mode->move_forward, MOVE_EDGES), "look_yaw",
                     axis_json(&mode->look_yaw, LOOK_EDGES), "look_pitch",
                     axis_json(&mode->look_pitch, LOOK_EDGES));
}

static json_t *actions_json(const void *state)
{
    const ModeActions *modes = state;
    json_t *object = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (modes[mode].frames > 0)
            json_object_set_new(object, MODE_NAMES[mode], mode_json(&modes[mode]));
    return object;
}

const Section SECTION_ACTIONS = {"actions", sizeof(ModeActions[MODE_COUNT]), add_actions,
                                 actions_json};
