// A pawn's task on the wire: the declarations in `joined`, and the last item of a step.
#pragma once

#include "common/codec/msgpack_io.h"
#include "common/model/task.h"

// The bytes of Joined.observations. There are none for an empty set.
void observation_set_put(Bytes *out, const ObservationSet *set);
bool observation_set_read(Span bytes, ObservationSet *set, Error *error);

typedef struct StepEvent {
    int32_t sim_frame;
    Bytes json;
} StepEvent;

typedef struct TaskUpdate {
    ActorId held_actor;
    const PawnTask *task; // may be NULL
    const ObservationSet *observations;
    int32_t since_frame; // what has not changed after this world frame is left out
    bool with_objective;
    const StepEvent *events;
    size_t event_count;
} TaskUpdate;

// Appends one value, or nothing if nothing is held, and nothing has changed or happened.
void task_update_put(Bytes *out, const TaskUpdate *update);

// A client's copy of its task.
typedef struct ReceivedTask {
    ActorId held_actor;
    Objective objective;
    ObservationSet observations;
    TaskValues values;
    Bytes events; // the inside of a JSON list, which grows until its owner empties it
} ReceivedTask;

// Events up to `known_frame` have come before.
bool task_update_apply(const msgpack_object *update, int32_t known_frame, ReceivedTask *task,
                       Error *error);
