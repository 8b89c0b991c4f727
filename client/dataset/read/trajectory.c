#include "client/dataset/read/trajectory.h"

#include <errno.h>
#include <fcntl.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/store/layout.h"

#define TIME_TOLERANCE_S 1e-5
#define HEX_DIGITS "0123456789abcdefABCDEF"

LineReader trajectory_lines_from(int descriptor)
{
    LineReader file = line_reader_from(descriptor);
    file.line_max_bytes = TRAJECTORY_LINE_MAX_BYTES;
    return file;
}

// Returns NULL at the end, with `error->kind` at ERROR_NONE unless the line is not an object.
static json_t *next_row(LineReader *file, uint64_t *hash, Error *error)
{
    Span line;
    if (!line_reader_next_line(file, &line, error))
        return NULL;
    *hash = hash_bytes(line.data, line.size, *hash);
    json_error_t problem;
    json_t *row =
        json_loadb((const char *)line.data, line.size,
                   JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
    if (json_is_object(row))
        return row;
    error_set(error, ERROR_INPUT, "%s. Each line must be one JSON object, with finite numbers",
              row ? "this is a list" : problem.text);
    json_decref(row);
    return NULL;
}

static void read_action(JsonFields *fields, bool has_shots, FrameRow *frame)
{
    double axes[ACTION_AXES];
    json_fields_numbers(fields, "move_input", &axes[AXIS_MOVE_RIGHT], 2);
    json_fields_numbers(fields, "look_input", &axes[AXIS_LOOK_YAW], 2);
    for (int i = 0; i < ACTION_AXES; i++)
        frame_set_axis(frame, i, axes[i]);
    frame->action.jump = json_fields_flag(fields, "jump_pressed");
    frame->action.fire = has_shots && json_fields_flag(fields, "fire_pressed");
}

// With `may_add`, a new name joins `buttons`. Otherwise it is refused.
static void read_buttons_down(JsonFields *fields, ButtonSet *buttons, bool may_add, Action *action)
{
    const json_t *names = json_object_get(fields->object, "buttons_down");
    if (!names)
        return;
    ButtonSet down;
    bool ok = button_set_from_json(names, &down);
    for (int i = 0; ok && i < down.count; i++) {
        int index = button_set_find(buttons, down.items[i].name);
        if (index < 0 && may_add && buttons->count < BUTTONS_MAX)
            buttons->items[index = buttons->count++] = down.items[i];
        ok = index >= 0;
        action->declared |= ok ? 1U << index : 0;
    }
    if (!ok)
        json_fields_refuse(fields, "buttons_down",
                           may_add ? "a list of different names of the scenario's buttons"
                                   : "a list of different names from the manifest's \"buttons\"");
}

// Inputs alone

static uint64_t read_state_hash(JsonFields *fields)
{
    const json_t *value = json_object_get(fields->object, "state_hash");
    if (json_string_length(value) == 16 && strspn(json_string_value(value), HEX_DIGITS) == 16)
        return strtoull(json_string_value(value), NULL, 16);
    if (value && !json_is_null(value))
        json_fields_refuse(fields, "state_hash", "16 hexadecimal digits");
    return 0;
}

static bool add_inputs(const json_t *row, FrameRows *frames, ButtonSet *buttons, Error *error)
{
    if (frames->count == TRAJECTORY_INPUTS_MAX)
        return error_input(error, "there are more than %d frames", TRAJECTORY_INPUTS_MAX);
    Findings findings = {0};
    JsonFields fields = {row, &findings, {.rule = "row"}};
    double sim_frame = json_fields_number(&fields, "sim_frame");
    if (!fields.failed && sim_frame != (double)frames->count)
        findings_add(&findings, fields.at,
                     "\"sim_frame\" is %.15g where %zu belongs. Frames count from 0 with no gap",
                     sim_frame, frames->count);
    bool has_shots = json_number_value(json_object_get(row, "schema_version")) != 1 ||
                     json_fields_has(&fields, "fire_pressed");
    FrameRow frame = {.sim_frame = (int32_t)frames->count};
    read_action(&fields, has_shots, &frame);
    read_buttons_down(&fields, buttons, true, &frame.action);
    frame.state_hash = read_state_hash(&fields);
    array_push(frames, frame);

    const Finding *first = findings_first_error(&findings);
    bool ok = !first || error_input(error, "%s", first->message);
    findings_free(&findings);
    return ok;
}

bool trajectory_read_inputs(const char *path, FrameRows *frames, ButtonSet *buttons, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_input(error, "cannot read %s: %s", path, strerror(errno));
    LineReader file = trajectory_lines_from(descriptor);
    bool ok = true;
    for (json_t *row; ok && (row = next_row(&file, &(uint64_t){0}, error)); json_decref(row))
        ok = add_inputs(row, frames, buttons, error);
    line_reader_close(&file);
    if (error->kind != ERROR_NONE)
        return error_input(error, "%s:%d: %s", path, file.line_number, error->message);
    return frames->count > 0 || error_input(error, "%s has no frames", path);
}

// Whole rows

static void report(const TrajectoryReader *reader, const char *rule, const char *message)
{
    findings_add(reader->fields.findings, json_fields_fault(&reader->fields, "", rule), "%s",
                 message);
}

static void read_state(JsonFields *fields, FrameRow *frame)
{
    static const char *const INPUT_SOURCES[] = {"client", "filled", NULL};
    frame->state.position_cm = json_fields_vec3(fields, "position_cm");
    Vec3 rotation_deg = json_fields_vec3(fields, "rotation_deg");
    frame->state.pitch_deg = rotation_deg.x;
    frame->state.yaw_deg = rotation_deg.y;
    frame->roll_deg = rotation_deg.z;
    frame->state.velocity_cm_s = json_fields_vec3(fields, "velocity_cm_s");
    frame->goal_relative_cm = json_fields_vec3(fields, "goal_relative_cm");
    frame->collision = json_fields_flag(fields, "collision");
    frame->frame_time_ms = json_fields_number(fields, "frame_time_ms");
    frame->filled = json_fields_has(fields, "input_source") &&
                    json_fields_choice(fields, "input_source", INPUT_SOURCES) == 1;
}

static void check_image_path(JsonFields *fields, const char *key, const char *expected)
{
    char path[NAME_MAX];
    json_fields_path(fields, key, path, sizeof path);
    bool is_null = json_is_null(json_object_get(fields->object, key));
    Fault fault = json_fields_fault(fields, key, "image_path");
    if (expected && json_fields_has(fields, key) && !text_equal(path, expected))
        findings_add(fields->findings, fault, "\"%s\" must be %s, not %s", key, expected,
                     is_null ? "null" : path);
    else if (!expected && json_fields_has(fields, key) && !is_null)
        findings_add(fields->findings, fault, "\"%s\" must be null, as \"captured\" is false", key);
}

static void read_capture(TrajectoryReader *reader, int32_t sim_frame)
{
    JsonFields *fields = &reader->fields;
    bool captured = json_fields_flag(fields, "captured"),
         dropped = json_fields_flag(fields, "capture_dropped");
    if (captured && dropped)
        report(reader, "captures", "it is both \"captured\" and \"capture_dropped\"");
    if (captured || dropped)
        array_push(&reader->rows->captures, (CaptureRow){sim_frame, !captured});
    ImageName rgb = layout_image_name(SENSOR_RGB, sim_frame);
    ImageName depth = layout_image_name(SENSOR_DEPTH, sim_frame);
    check_image_path(fields, "rgb_path", captured ? rgb.text : NULL);
    check_image_path(fields, "depth_path", captured ? depth.text : NULL);
}

// What is left of the object, once its columns are taken out, is the event's data.
static void read_event(TrajectoryReader *reader, json_t *object, int32_t sim_frame)
{
    static const char *const COLUMNS[] = {"sequence", "event", "shot_id", "target_id"};
    JsonFields fields = reader->fields;
    fields.object = object;
    EventRow event = {.sim_frame = sim_frame};
    event.sequence = (int32_t)json_fields_whole(&fields, "sequence", 0, INT32_MAX);
    event.shot_id = (int32_t)json_fields_whole(&fields, "shot_id", 0, INT32_MAX);
    TEXT_COPY(event.event,
              COMBAT_EVENT_NAMES[json_fields_choice(&fields, "event", COMBAT_EVENT_NAMES)]);
    const json_t *target = json_object_get(object, "target_id");
    if (json_is_string(target) && json_string_length(target) == 0)
        json_fields_refuse(&fields, "target_id", "a name or null");
    else if (target && !json_is_null(target))
        json_fields_text(&fields, "target_id", event.target_id, sizeof event.target_id);

    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        json_object_del(object, COLUMNS[i]);
    event.data = json_dumps(object, JSON_COMPACT);
    array_push(&reader->rows->events, event);
    reader->fields.failed = fields.failed;
}

static void read_events(TrajectoryReader *reader, int32_t sim_frame)
{
    const json_t *events = json_object_get(reader->fields.object, "combat_events");
    bool ok = json_is_array(events);
    for (size_t i = 0; ok && i < json_array_size(events); i++) {
        ok = json_is_object(json_array_get(events, i));
        if (ok)
            read_event(reader, json_array_get(events, i), sim_frame);
    }
    if (!ok)
        json_fields_refuse(&reader->fields, "combat_events", "a list of objects");
}

static bool read_observation(const json_t *list, const ObservationDef *def, float *numbers)
{
    bool ok = json_array_size(list) == (size_t)def->size;
    for (int i = 0; ok && i < def->size; i++) {
        const json_t *number = json_array_get(list, (size_t)i);
        ok = json_is_number(number) && observation_admits(def, json_number_value(number));
        numbers[i] = ok ? (float)json_number_value(number) + 0.0F : numbers[i];
    }
    return ok;
}

static void read_task(TrajectoryReader *reader, int32_t sim_frame)
{
    JsonFields *fields = &reader->fields;
    const ObservationSet *set = &reader->format.observations;
    TaskValues values;
    task_values_reset(&values, set);
    if (json_fields_has(fields, "instruction"))
        json_fields_text(fields, "instruction", values.instruction, sizeof values.instruction);
    const json_t *lists = json_object_get(fields->object, "observations");
    for (const ObservationDef *def = set->items; def < set->items + set->count; def++)
        if (!read_observation(json_object_get(lists, def->name), def, &values.numbers[def->offset]))
            json_fields_refuse(
                fields, "observations",
                "an object with a list for each of the manifest's, within its bounds");
    task_rows_add(&reader->task_rows, set, &values, sim_frame, reader->rows);
}

static void add_row(TrajectoryReader *reader, const json_t *row)
{
    JsonFields *fields = &reader->fields;
    if (reader->done || reader->end_reason != END_NONE)
        report(reader, "end", "only the last row may have \"done\" true or an \"end_reason\"");
    fields->object = row;
    fields->at.line = reader->file.line_number;
    fields->at.frame = reader->row_index;
    FrameRow frame = {.sim_frame = (int32_t)json_fields_whole(fields, "sim_frame", 0, INT32_MAX)};
    fields->at.frame = fields->failed ? fields->at.frame : frame.sim_frame;

    json_fields_expect_number(fields, "schema_version", reader->format.schema_version, 0,
                              "schema_version");
    json_fields_expect_number(fields, "timestamp_s", (double)frame.sim_frame / FRAMES_PER_SECOND,
                              TIME_TOLERANCE_S, "time");
    json_fields_expect_number(fields, "delta_s", 1.0 / FRAMES_PER_SECOND, TIME_TOLERANCE_S, "time");
    read_action(fields, reader->format.schema_version >= 2, &frame);
    if (reader->format.is_ours)
        read_buttons_down(fields, &reader->format.buttons, false, &frame.action);
    read_state(fields, &frame);
    read_capture(reader, frame.sim_frame);
    if (reader->format.schema_version >= 2)
        read_events(reader, frame.sim_frame);
    if (reader->format.is_ours)
        read_task(reader, frame.sim_frame);
    reader->done = json_fields_flag(fields, "done");
    reader->end_reason = (EndReason)json_fields_choice(fields, "end_reason", END_REASON_NAMES);
    array_push(&reader->rows->frames, frame);
}

bool trajectory_read_row(TrajectoryReader *reader, RowBatch *rows, Error *error)
{
    json_t *row = next_row(&reader->file, &reader->lines_hash, error);
    if (!row)
        return false;
    reader->rows = rows;
    add_row(reader, row);
    reader->row_index++;
    json_decref(row);
    return true;
}

void trajectory_check_end(const TrajectoryReader *reader, EndReason expected)
{
    if (!reader->done)
        report(reader, "end", "the last row must have \"done\" true. Is the file cut short?");
    else if (reader->end_reason != expected)
        findings_add(reader->fields.findings, json_fields_fault(&reader->fields, "", "end"),
                     "\"end_reason\" is \"%s\", but the manifest says \"%s\"",
                     END_REASON_NAMES[reader->end_reason], END_REASON_NAMES[expected]);
}
