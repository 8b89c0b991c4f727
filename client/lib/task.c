// What a seat's script has told it about its task.
#include "client/lib/client.h"

int32_t simtrace_seat_held_actor(const SimtraceSeat *seat)
{
    return seat->held_actor - 1;
}

bool simtrace_seat_objective(const SimtraceSeat *seat, SimtraceObjective *objective)
{
    _Static_assert(SIMTRACE_AVOID_MAX == OBJECTIVE_AVOID_MAX, "the public header repeats it");
    const Objective *own = seat->objective ? seat->objective : &OBJECTIVE_EMPTY;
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
