// What a script tells an agent about its task: the observations that World:AddObservation declares,
// and the instruction.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

#define OBSERVATIONS_MAX 16
#define OBSERVATION_NUMBERS_MAX 1024 // of all a world's observations together
// Buffer sizes, with the terminator.
#define OBSERVATION_NAME_SIZE 32
#define INSTRUCTION_SIZE 513

typedef struct ObservationDef {
    char name[OBSERVATION_NAME_SIZE];
    int32_t size;
    float min, max; // infinite where there is no bound
    int32_t offset; // of its first number in TaskValues.numbers
} ObservationDef;

typedef struct ObservationSet {
    int32_t count;
    int32_t number_count; // the sum of the sizes
    ObservationDef items[OBSERVATIONS_MAX];
} ObservationSet;

// One pawn's, at one frame.
typedef struct TaskValues {
    char instruction[INSTRUCTION_SIZE]; // one line of UTF-8, or empty
    float numbers[OBSERVATION_NUMBERS_MAX];
} TaskValues;

// Checks the declaration, which may come from anyone, and appends it.
bool observation_set_add(ObservationSet *set, const char *name, int64_t size, double min,
                         double max, Error *error);
// Returns the observation's index, or -1.
int observation_set_find(const ObservationSet *set, const char *name);
bool observation_set_is_equal(const ObservationSet *a, const ObservationSet *b);

typedef struct ObservationNames {
    char text[OBSERVATIONS_MAX * (OBSERVATION_NAME_SIZE + 8)];
} ObservationNames;

// "keys[3], time[1]", or "none".
ObservationNames observation_set_names(const ObservationSet *set);

// Whether the number is finite as a float32, and then within the bounds.
bool observation_admits(const ObservationDef *observation, double number);

// As before a script sets any: no instruction, and each number at 0 or the bound nearest to it.
void task_values_reset(TaskValues *values, const ObservationSet *set);
