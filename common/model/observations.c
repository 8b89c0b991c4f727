#include "common/model/observations.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/text.h"

// An observation is a key of an environment's observation and of a Dataset's sample, beside these.
// clang-format off
static const char *const RESERVED_NAMES[] = {
    "state", "rgb", "depth", "segmentation", "depth_m", "depth8", "normals", "flow", "flow_valid",
    "semantic", "objects", "rays", "camera_to_world", "intrinsics",
    "action", "actions", "applied_actions", "collisions", "cuts", "episode_id", "events", "filled",
    "health", "instruction", "is_success", "mask", "next_state", "present", "rewards",
    "rewind_frames", "seed", "sim_frame", "steered", "terminated", "truncated", NULL,
};
// clang-format on

static bool is_bound(double bound)
{
    return isinf(bound) || fabs(bound) <= FLT_MAX;
}

bool observation_set_add(ObservationSet *set, const char *name, int64_t size, double min,
                         double max, Error *error)
{
    if (!text_is_identifier(name, OBSERVATION_NAME_SIZE))
        return error_input(error,
                           "an observation's name must be a lower-case letter, then such letters, "
                           "digits or _, and at most %d in all, not '%.40s'",
                           OBSERVATION_NAME_SIZE - 1, name);
    if (text_index(RESERVED_NAMES, name) >= 0)
        return error_input(
            error, "'%s' is a key of SimTrace's own samples. Give the observation another name",
            name);
    if (observation_set_find(set, name) >= 0)
        return error_input(error, "there is already an observation named '%s'", name);
    if (set->count == OBSERVATIONS_MAX)
        return error_input(error, "a world may have at most %d observations", OBSERVATIONS_MAX);
    if (size < 1 || size > OBSERVATION_NUMBERS_MAX - set->number_count)
        return error_input(error,
                           "an observation has at least 1 number, and a world's have at most %d "
                           "in all",
                           OBSERVATION_NUMBERS_MAX);
    if (!is_bound(min) || !is_bound(max) || (float)min >= (float)max)
        return error_input(error, "Min must be below Max, and both must fit in a float32");
    ObservationDef *added = &set->items[set->count++];
    *added = (ObservationDef){.size = (int32_t)size,
                              .min = (float)min + 0.0F,
                              .max = (float)max + 0.0F,
                              .offset = set->number_count};
    TEXT_COPY(added->name, name);
    set->number_count += added->size;
    return true;
}

int observation_set_find(const ObservationSet *set, const char *name)
{
    for (int i = 0; i < set->count; i++)
        if (text_equal(set->items[i].name, name))
            return i;
    return -1;
}

bool observation_set_is_equal(const ObservationSet *a, const ObservationSet *b)
{
    bool is_equal = a->count == b->count;
    for (int i = 0; is_equal && i < a->count; i++) {
        const ObservationDef *left = &a->items[i], *right = &b->items[i];
        is_equal = text_equal(left->name, right->name) && left->size == right->size &&
                   left->min == right->min && left->max == right->max;
    }
    return is_equal;
}

ObservationNames observation_set_names(const ObservationSet *set)
{
    ObservationNames names = {"none"};
    size_t length = 0;
    for (int i = 0; i < set->count; i++) {
        text_format(names.text + length, sizeof names.text - length, "%s%s[%d]", i ? ", " : "",
                    set->items[i].name, set->items[i].size);
        length = strlen(names.text);
    }
    return names;
}

bool observation_admits(const ObservationDef *observation, double number)
{
    return fabs(number) <= FLT_MAX && (float)number >= observation->min &&
           (float)number <= observation->max;
}

void task_values_reset(TaskValues *values, const ObservationSet *set)
{
    values->instruction[0] = '\0';
    for (const ObservationDef *def = set->items; def < set->items + set->count; def++)
        for (int i = 0; i < def->size; i++)
            values->numbers[def->offset + i] = MIN(MAX(0.0F, def->min), def->max);
}
