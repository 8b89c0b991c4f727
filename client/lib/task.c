// What a seat's script has told it about its task.
#include "client/lib/client.h"

static ReceivedTask *task_of(SimtraceSeat *seat)
{
    if (!seat->task) {
        seat->task = memory_new(1, sizeof *seat->task);
        seat->task->held_actor = ACTOR_NONE;
        seat->task->objective = OBJECTIVE_EMPTY;
    }
    return seat->task;
}

bool client_seat_declare_observations(SimtraceSeat *seat, Span declarations, Error *error)
{
    if (declarations.size == 0)
        return true;
    ReceivedTask *task = task_of(seat);
    bool ok = observation_set_read(declarations, &task->observations, error);
    task_values_reset(&task->values, &task->observations);
    return ok;
}

bool client_seat_update_task(SimtraceSeat *seat, const Step *step, Error *error)
{
    if (seat->task)
        seat->task->held_actor = ACTOR_NONE;
    return !step->read_task ||
           task_update_apply(step->read_task, seat->state.frame, task_of(seat), error);
}

bool simtrace_seat_observation(const SimtraceSeat *seat, int index,
                               SimtraceObservation *observation)
{
    if (!seat->task || index < 0 || index >= seat->task->observations.count)
        return false;
    const ObservationDef *def = &seat->task->observations.items[index];
    *observation = (SimtraceObservation){def->name, def->size, def->min, def->max,
                                         &seat->task->values.numbers[def->offset]};
    return true;
}

const char *simtrace_seat_instruction(const SimtraceSeat *seat)
{
    return seat->task ? seat->task->values.instruction : "";
}

bool simtrace_seat_succeeded(const SimtraceSeat *seat)
{
    // A server of the first release does not say.
    return seat->closed.success || text_equal(seat->closed.end_reason, "goal");
}

int32_t simtrace_seat_held_actor(const SimtraceSeat *seat)
{
    return seat->task ? seat->task->held_actor : ACTOR_NONE;
}

bool simtrace_seat_objective(const SimtraceSeat *seat, SimtraceObjective *objective)
{
    _Static_assert(SIMTRACE_AVOID_MAX == OBJECTIVE_AVOID_MAX, "the public header repeats it");
    const Objective *own = seat->task ? &seat->task->objective : &OBJECTIVE_EMPTY;
    *objective = (SimtraceObjective){
        .kind = (SimtraceObjectiveKind)own->kind,
        .actor = own->actor,
        .place_actor = own->place_actor,
        .place_cm = vec3_to_public(own->place_cm),
        .within_cm = own->within_cm,
        .button = own->button,
        .serial = own->serial,
        .avoid_count = own->avoid_count,
    };
    memcpy(objective->avoid, own->avoid, sizeof own->avoid);
    return own->kind != OBJECTIVE_NONE;
}
