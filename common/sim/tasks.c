#include "common/sim/tasks.h"

#include "common/base/hash.h"
#include "common/base/text.h"

PawnTask *world_task_ensure(World *world, PawnId id)
{
    while (world->tasks.count <= (size_t)id) {
        PawnTask task = {
            .objective_frame = -1, .instruction_frame = -1, .objective = OBJECTIVE_EMPTY};
        for (int i = 0; i < OBSERVATIONS_MAX; i++)
            task.observation_frames[i] = -1;
        task_values_reset(&task.values, &world->observations);
        array_push(&world->tasks, task);
    }
    return &world->tasks.items[id];
}

void world_set_observation(World *world, PawnId id, int index, const float *numbers)
{
    PawnTask *task = world_task_ensure(world, id);
    const ObservationDef *def = &world->observations.items[index];
    float *own = &task->values.numbers[def->offset];
    size_t bytes = (size_t)def->size * sizeof *own;
    if (memcmp(own, numbers, bytes) == 0)
        return;
    memcpy(own, numbers, bytes);
    task->observation_frames[index] = world_frame_of_change(world);
    task->hash = hash_bytes(own, bytes, task->hash + 1 + (uint64_t)index);
}

void world_set_instruction(World *world, PawnId id, const char *text)
{
    PawnTask *task = world_task_ensure(world, id);
    if (text_equal(task->values.instruction, text))
        return;
    TEXT_COPY(task->values.instruction, text);
    task->instruction_frame = world_frame_of_change(world);
    task->hash = hash_bytes(text, strlen(text), task->hash);
}

static bool objectives_are_equal(const Objective *a, const Objective *b)
{
    return a->kind == b->kind && a->actor == b->actor && a->place_actor == b->place_actor &&
           vec3_distance(a->place_cm, b->place_cm) == 0 && a->within_cm == b->within_cm &&
           a->button == b->button && a->avoid_count == b->avoid_count &&
           memcmp(a->avoid, b->avoid, (size_t)a->avoid_count * sizeof *a->avoid) == 0;
}

void world_set_objective(World *world, PawnId id, const Objective *objective)
{
    PawnTask *task = world_task_ensure(world, id);
    if (task->objective.serial > 0 && objectives_are_equal(&task->objective, objective))
        return;
    int32_t serial = task->objective.serial % INT32_MAX + 1;
    task->objective = *objective;
    task->objective.serial = serial;
    task->objective_frame = world_frame_of_change(world);
}
