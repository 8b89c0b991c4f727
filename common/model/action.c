#include "common/model/action.h"

#include "common/base/maths.h"

bool action_set_axes(Action *action, const double axes[ACTION_AXES])
{
    for (int i = 0; i < ACTION_AXES; i++)
        if (!isfinite(axes[i]))
            return false;
    for (int i = 0; i < ACTION_AXES; i++) {
        double limit = i < AXIS_LOOK_YAW ? ACTION_MOVE_MAX : ACTION_LOOK_MAX;
        // After rounding, because a tiny negative number rounds to -0.
        action->axes[i] = (float)without_negative_zero((float)clamp(axes[i], -limit, limit));
    }
    return true;
}

bool action_clamp(Action *action)
{
    const float *axes = action->axes;
    return action_set_axes(action, (const double[]){axes[0], axes[1], axes[2], axes[3]});
}

bool action_is_equal(const Action *a, const Action *b)
{
    for (int i = 0; i < ACTION_AXES; i++)
        if (a->axes[i] != b->axes[i])
            return false;
    return a->buttons == b->buttons;
}

const char *action_number_name(const ButtonSet *buttons, int index)
{
    typedef struct Row {
        Action action;
    } Row;
    static const Field COLUMNS[] = {ACTION_COLUMNS(Row, action, &ACTION_AXIS_ACCESSOR)};
    return index < ACTION_STANDARD_NUMBERS ? COLUMNS[index].name
                                           : buttons->items[index - ACTION_STANDARD_NUMBERS].name;
}

static FieldNumber get_axis(const void *action, int axis)
{
    return (FieldNumber){.as_double = ((const Action *)action)->axes[axis]};
}

static bool set_axis(void *action, int axis, FieldNumber value)
{
    return (((Action *)action)->axes[axis] = (float)value.as_double) == value.as_double;
}

static FieldNumber get_bit(const void *action, int bit)
{
    return (FieldNumber){((const Action *)action)->buttons >> bit & 1};
}

static bool set_bit(void *action, int bit, FieldNumber value)
{
    uint32_t *buttons = &((Action *)action)->buttons;
    *buttons = (*buttons & ~(1U << bit)) | (uint32_t)value.as_bool << bit;
    return true;
}

static FieldNumber get_declared(const void *action, int part)
{
    (void)part;
    return (FieldNumber){((const Action *)action)->declared};
}

static bool set_declared(void *action, int part, FieldNumber value)
{
    (void)part;
    ((Action *)action)->declared = (uint16_t)value.as_int32;
    return (uint32_t)value.as_int32 >> BUTTONS_MAX == 0;
}

const FieldAccessor ACTION_AXIS_ACCESSOR = {get_axis, set_axis};
const FieldAccessor ACTION_BIT_ACCESSOR = {get_bit, set_bit};
const FieldAccessor ACTION_DECLARED_ACCESSOR = {get_declared, set_declared};
