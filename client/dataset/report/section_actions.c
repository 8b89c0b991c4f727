// The report's histograms of inputs, and how often each button is down.
#include "client/dataset/report/sections.h"
#include "client/dataset/report/statistics.h"
#include "client/util/json_safe.h"

// An axis has a bin around zero, and this many on each side of it. The outermost also hold all that
// lies beyond them.
#define SIDE_BINS 10

// Values are counted in grains, and a bin's width is chosen at the end. Half of any width is a
// whole number of grains, so that no grain lies across two bins.
#define GRAINS_PER_UNIT 200
#define MOVE_BIN_GRAINS 20
#define WIDEST_BIN_GRAINS 1000
#define GRAIN_COUNT (SIDE_BINS * WIDEST_BIN_GRAINS)
static const int LOOK_BIN_GRAINS[] = {2, 4, 10, 20, 40, 100, 200, 400, WIDEST_BIN_GRAINS};

typedef struct Axis {
    Moments moments;
    int64_t positive[GRAIN_COUNT], negative[GRAIN_COUNT];
} Axis;

// Different scenarios may declare different buttons. Those beyond this many names are not counted.
#define REPORT_BUTTONS_MAX 256

typedef struct ButtonUse {
    char name[BUTTON_NAME_SIZE];
    int64_t frames, down_frames; // of the episodes that have it
} ButtonUse;

typedef struct ModeActions {
    int64_t frames, jumps, fires, idle;
    Axis move_right, move_forward, look_yaw, look_pitch;
    ButtonUse buttons[REPORT_BUTTONS_MAX];
    size_t button_count;
} ModeActions;

static void axis_add(Axis *axis, double value)
{
    int grain = (int)lesser(fabs(value) * GRAINS_PER_UNIT, GRAIN_COUNT - 1);
    (value < 0 ? axis->negative : axis->positive)[grain]++;
    moments_add(&axis->moments, value);
}

static void add_button(ModeActions *mode, const EpisodeRow *row, const FrameRows *frames, int index)
{
    const char *name = row->spec.buttons.items[index].name;
    size_t place = 0;
    while (place < mode->button_count && !text_equal(mode->buttons[place].name, name))
        place++;
    if (place == REPORT_BUTTONS_MAX)
        return;
    ButtonUse *use = &mode->buttons[place];
    mode->button_count = MAX(mode->button_count, place + 1);
    TEXT_COPY(use->name, name);
    use->frames += (int64_t)frames->count;
    array_for_each (frame, frames)
        use->down_frames += frame->action.declared >> index & 1;
}

static void add_actions(void *state, const Episode *episode, const RowBatch *chunk)
{
    const EpisodeRow *row = &episode->row;
    ModeActions *mode = (ModeActions *)state + row->setup.mode;
    array_for_each (frame, &chunk->frames) {
        const Action *action = &frame->action;
        mode->frames++;
        mode->jumps += action->jump;
        mode->fires += action->fire;
        mode->idle += action_is_equal(action, &(Action){0});
        axis_add(&mode->move_right, frame_action_number(frame, AXIS_MOVE_RIGHT));
        axis_add(&mode->move_forward, frame_action_number(frame, AXIS_MOVE_FORWARD));
        axis_add(&mode->look_yaw, frame_action_number(frame, AXIS_LOOK_YAW));
        axis_add(&mode->look_pitch, frame_action_number(frame, AXIS_LOOK_PITCH));
    }
    for (int i = 0; i < row->spec.buttons.count; i++)
        add_button(mode, row, &chunk->frames, i);
}

// The narrowest that leaves at most 1% beyond the bins. A few flicks would otherwise squeeze all
// the small corrections into one.
static int choose_look_bin_grains(const Axis *axis)
{
    int64_t beyond = axis->moments.count;
    int grain = 0;
    for (size_t i = 0; i + 1 < COUNT_OF(LOOK_BIN_GRAINS); i++) {
        for (; grain < (2 * SIDE_BINS + 1) * LOOK_BIN_GRAINS[i] / 2; grain++)
            beyond -= axis->positive[grain] + axis->negative[grain];
        if (100 * beyond <= axis->moments.count)
            return LOOK_BIN_GRAINS[i];
    }
    return WIDEST_BIN_GRAINS;
}

static json_t *axis_json(const Axis *axis, int bin_grains)
{
    int64_t bins[2 * SIDE_BINS + 1] = {0};
    for (int grain = 0; grain < GRAIN_COUNT; grain++) {
        int steps = MIN((grain + bin_grains / 2) / bin_grains, SIDE_BINS);
        bins[SIDE_BINS + steps] += axis->positive[grain];
        bins[SIDE_BINS - steps] += axis->negative[grain];
    }
    json_t *object = moments_json(&axis->moments), *counts = json_array();
    for (size_t i = 0; i < COUNT_OF(bins); i++)
        json_array_append_new(counts, json_integer(bins[i]));
    json_object_set_new(object, "width", json_real((double)bin_grains / GRAINS_PER_UNIT));
    json_object_set_new(object, "counts", counts);
    return object;
}

static json_t *mode_actions_json(const ModeActions *mode)
{
    json_t *object = json_pack("{sI sI sI sI}", "frames", (json_int_t)mode->frames, "jump_frames",
                               (json_int_t)mode->jumps, "fire_frames", (json_int_t)mode->fires,
                               "idle_frames", (json_int_t)mode->idle);
    const Axis *yaw = &mode->look_yaw, *pitch = &mode->look_pitch;
    json_object_set_new(object, "move_right", axis_json(&mode->move_right, MOVE_BIN_GRAINS));
    json_object_set_new(object, "move_forward", axis_json(&mode->move_forward, MOVE_BIN_GRAINS));
    json_object_set_new(object, "look_yaw", axis_json(yaw, choose_look_bin_grains(yaw)));
    json_object_set_new(object, "look_pitch", axis_json(pitch, choose_look_bin_grains(pitch)));
    json_t *buttons = json_object();
    for (const ButtonUse *use = mode->buttons; use < mode->buttons + mode->button_count; use++)
        json_object_set_new(buttons, use->name,
                            json_pack("{sI sI}", "frames", (json_int_t)use->frames, "down_frames",
                                      (json_int_t)use->down_frames));
    json_object_set_new(object, "buttons", buttons);
    return object;
}

static json_t *actions_json(const void *state)
{
    const ModeActions *modes = state;
    json_t *object = json_object();
    for (int mode = 0; mode < MODE_COUNT; mode++)
        if (modes[mode].frames > 0)
            json_object_set_new(object, MODE_NAMES[mode], mode_actions_json(&modes[mode]));
    return object;
}

const Section SECTION_ACTIONS = {"actions", sizeof(ModeActions[MODE_COUNT]), .json = actions_json,
                                 .add_chunk = add_actions};
