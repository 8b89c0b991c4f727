// The arrays that Python reads with NumPy, and their types.
#include <math.h>

#include "client/dataset/binding/binding.h"
#include "client/dataset/binding/row_layout.h"
#include "client/util/json_text.h"

static const char *const NUMPY_FORMATS[] = {
    [FIELD_BOOL] = "?",  [FIELD_INT32] = "i4", [FIELD_INT64] = "i8",
    [FIELD_HASH] = "u8", [FIELD_FLOAT] = "f4", [FIELD_DOUBLE] = "f8",
};

static json_t *type_create(size_t item_size)
{
    return json_pack("{s[] s[] s[] sI}", "names", "formats", "offsets", "itemsize",
                     (json_int_t)item_size);
}

// Takes `format`.
static void type_add(json_t *type, const char *name, json_t *format, size_t offset)
{
    json_array_append_new(json_object_get(type, "names"), json_string(name));
    json_array_append_new(json_object_get(type, "formats"), format);
    json_array_append_new(json_object_get(type, "offsets"), json_integer((json_int_t)offset));
}

static json_t *type_of_fields(const Field *fields, size_t item_size)
{
    json_t *type = type_create(item_size);
    for (const Field *field = fields; field->name; field++)
        type_add(type, field->name, json_string(NUMPY_FORMATS[field->type]), field->offset);
    return type;
}

// Takes `type`.
static void type_write(json_t *type, Bytes *text)
{
    json_text_value(text, type);
    json_decref(type);
}

void binding_span_type(Bytes *text)
{
    static const Field FIELDS[] = {
        FIELD(BindingSpan, episode),
        FIELD_AS("first", BindingSpan, span.first),
        FIELD_AS("last", BindingSpan, span.last),
        FIELD_AS("origin", BindingSpan, span.origin),
        FIELD_AS("frame_skip", BindingSpan, span.frame_skip),
        {0},
    };
    type_write(type_of_fields(FIELDS, sizeof(BindingSpan)), text);
}

void binding_episode_type(Bytes *text)
{
    static const Field FIELDS[] = {
        FIELD(BindingEpisode, render_version),
        FIELD(BindingEpisode, match),
        {0},
    };
    json_t *type = type_of_fields(FIELDS, sizeof(BindingEpisode));
    type_add(type, "episode_id", json_sprintf("u%zu", sizeof(char *)),
             offsetof(BindingEpisode, episode_id));
    type_write(type, text);
}

void binding_cell_type(Bytes *text)
{
    static const Field FIELDS[] = {
        FIELD(BindingCell, type),
        FIELD(BindingCell, size),
        FIELD_AS("value", BindingCell, integer),
        {0},
    };
    type_write(type_of_fields(FIELDS, sizeof(BindingCell)), text);
}

void binding_feature_names(Bytes *text)
{
    json_t *names = json_object();
    features_add_names(names, &(ButtonSet){0});
    type_write(names, text);
}

// A row is this, then the action and the applied action, and then the plain columns with no gaps.
typedef struct RowHead {
    double state[STATE_FEATURES];
    double reward; // NaN if the episode is foreign
    bool filled, collision, cut, steered, has_events;
    bool may_have_task; // otherwise it has neither an instruction nor observations
} RowHead;

static const Field ROW_HEAD_FIELDS[] = {
    FIELD(RowHead, reward),        FIELD(RowHead, filled),
    FIELD(RowHead, collision),     FIELD(RowHead, cut),
    FIELD(RowHead, steered),       FIELD(RowHead, has_events),
    FIELD(RowHead, may_have_task), {0},
};

RowLayout row_layout(int32_t button_count)
{
    RowLayout layout = {(size_t)action_number_count(&(ButtonSet){.count = button_count}),
                        .action = sizeof(RowHead)};
    layout.applied_action = layout.action + layout.action_count * sizeof(double);
    layout.size = layout.columns = layout.applied_action + layout.action_count * sizeof(double);
    for_each_plain_column (field)
        layout.size += field->size;
    layout.size += -layout.size % sizeof(double);
    return layout;
}

void binding_row_type(int32_t button_count, Bytes *text)
{
    RowLayout layout = row_layout(button_count);
    json_t *columns = type_create(layout.size - layout.columns);
    size_t offset = 0;
    for_each_plain_column (field) {
        type_add(columns, field->name, json_string(NUMPY_FORMATS[field->type]), offset);
        offset += field->size;
    }
    json_t *type = type_of_fields(ROW_HEAD_FIELDS, layout.size);
    type_add(type, "state", json_sprintf("(%d,)f8", STATE_FEATURES), offsetof(RowHead, state));
    type_add(type, "action", json_sprintf("(%zu,)f8", layout.action_count), layout.action);
    type_add(type, "applied_action", json_sprintf("(%zu,)f8", layout.action_count),
             layout.applied_action);
    type_add(type, "columns", columns, layout.columns);
    type_write(type, text);
}

void row_layout_write(const RowLayout *layout, const FrameCursor *cursor, const FrameView *view,
                      char *row)
{
    const FrameRow *frame = view->frame;
    RowHead *head = (void *)row;
    *head = (RowHead){
        .reward = episode_is_foreign(&cursor->episode->row) ? NAN : frame->reward,
        .filled = frame->filled,
        .collision = frame->collision,
        .cut = frame->cut,
        .steered = frame->steered,
        .has_events = view->event_count > 0,
        .may_have_task = cursor->has_task_rows,
    };
    features_of_state(frame, head->state);
    double *action = (void *)(row + layout->action);
    double *applied = (void *)(row + layout->applied_action);
    for (int i = 0; i < (int)layout->action_count; i++) {
        action[i] = frame_action_number(frame, i);
        applied[i] = frame_applied_number(frame, i);
    }
    char *column = row + layout->columns;
    for_each_plain_column (field)
        column = mempcpy(column, &FIELD_VALUE(char, frame, field), field->size);
}
