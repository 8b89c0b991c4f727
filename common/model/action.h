// One frame of input: the only way to move a pawn.
#pragma once

#include "common/base/field.h"
#include "common/model/buttons.h"

#define ACTION_MOVE_MAX 1.0
#define ACTION_LOOK_MAX 72.0
#define LOOK_DEG_PER_UNIT 2.5

enum {
    AXIS_MOVE_RIGHT,
    AXIS_MOVE_FORWARD,
    AXIS_LOOK_YAW,
    AXIS_LOOK_PITCH,
    ACTION_AXES
};

// As a list of numbers, an action is its axes and then one number for each bit of its mask: jump,
// fire, and the buttons that its scenario declares.
#define ACTION_STANDARD_BUTTONS 2
#define ACTION_STANDARD_NUMBERS (ACTION_AXES + ACTION_STANDARD_BUTTONS)
#define ACTION_NUMBERS_MAX (ACTION_STANDARD_NUMBERS + BUTTONS_MAX)

// The structs give names to the same axes and bits.
typedef struct Action {
    union {
        float axes[ACTION_AXES];
        struct {
            float move_right, move_forward, look_yaw, look_pitch;
        };
    };
    union {
        uint32_t buttons;
        struct {
            bool jump : 1, fire : 1;
            uint32_t declared : BUTTONS_MAX; // bit i is button i of the world's ButtonSet
            uint32_t unused : 32 - ACTION_STANDARD_BUTTONS - BUTTONS_MAX; // so initialisers zero it
        };
    };
} Action;

_Static_assert(sizeof(Action) == 20 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the bit-fields are the mask's bits, lowest first");

// An action, and what its player knew when they chose it.
typedef struct Input {
    Action action;
    int32_t seen_world_frame; // the newest that they had seen; -1 for the starting state
} Input;

// Sets the axes from numbers given from outside. They are clamped and rounded, so that what is
// stored is exactly what is applied. Returns false, and changes nothing, if one is NaN or infinite.
bool action_set_axes(Action *action, const double axes[ACTION_AXES]);
// The same for its own axes.
bool action_clamp(Action *action);
bool action_is_equal(const Action *a, const Action *b);

static inline double action_number(const Action *action, int index)
{
    return index < ACTION_AXES ? action->axes[index]
                               : (double)(action->buttons >> (index - ACTION_AXES) & 1);
}

static inline int action_number_count(const ButtonSet *buttons)
{
    return ACTION_STANDARD_NUMBERS + buttons->count;
}

// A standard column's name, or a declared button's.
const char *action_number_name(const ButtonSet *buttons, int index);

// The columns of a row's Action, in the store and in bundles. The axes' columns hold doubles.
// clang-format off
#define ACTION_COLUMNS(Row, member, axis_accessor) \
    FIELD_PART("move_right", double, Row, member, axis_accessor, AXIS_MOVE_RIGHT), \
    FIELD_PART("move_forward", double, Row, member, axis_accessor, AXIS_MOVE_FORWARD), \
    FIELD_PART("look_yaw", double, Row, member, axis_accessor, AXIS_LOOK_YAW), \
    FIELD_PART("look_pitch", double, Row, member, axis_accessor, AXIS_LOOK_PITCH), \
    FIELD_PART("jump_pressed", bool, Row, member, &ACTION_BIT_ACCESSOR, 0), \
    FIELD_PART("fire_pressed", bool, Row, member, &ACTION_BIT_ACCESSOR, 1), \
    FIELD_PART("buttons", int32_t, Row, member, &ACTION_DECLARED_ACCESSOR, 0)
// clang-format on

extern const FieldAccessor ACTION_AXIS_ACCESSOR, ACTION_BIT_ACCESSOR, ACTION_DECLARED_ACCESSOR;
