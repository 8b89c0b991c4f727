#include "proto/messages/task_messages.h"

#include "common/model/buttons.h"
#include "common/scene/scene.h"

void observation_set_put(Bytes *out, const ObservationSet *set)
{
    if (set->count > 0)
        wire_put_array(out, (size_t)set->count);
    for (const ObservationDef *def = set->items; def < set->items + set->count; def++) {
        wire_put_array(out, 4);
        wire_put_text(out, def->name);
        wire_put_int(out, def->size);
        wire_put_float(out, def->min);
        wire_put_float(out, def->max);
    }
}

bool observation_set_read(Span bytes, ObservationSet *set, Error *error)
{
    Document document;
    if (!document_parse(&document, bytes, error))
        return false;
    bool failed = false;
    for (Cursor entries = cursor_over(&document.data, &failed); !failed && entries.remaining > 0;) {
        Cursor entry = cursor_array(&entries);
        char name[OBSERVATION_NAME_SIZE];
        cursor_text(&entry, name, sizeof name);
        int64_t size = cursor_int(&entry, 1, OBSERVATION_NUMBERS_MAX);
        double min = cursor_number(&entry);
        double max = cursor_number(&entry);
        failed |= !observation_set_add(set, name, size, min, max, error);
    }
    document_free(&document);
    return !failed || error_input(error, "the list of observations is malformed");
}

// Writing an update

static void put_objective(Bytes *out, const Objective *objective)
{
    wire_put_array(out, 10);
    wire_put_int(out, objective->kind);
    wire_put_int(out, objective->serial);
    wire_put_int(out, objective->actor);
    wire_put_int(out, objective->place_actor);
    wire_put_vec3(out, objective->place_cm);
    wire_put_double(out, objective->within_cm);
    wire_put_int(out, objective->button);
    wire_put_array(out, (size_t)objective->avoid_count);
    for (int i = 0; i < objective->avoid_count; i++)
        wire_put_int(out, objective->avoid[i]);
}

static bool is_observation_new(const TaskUpdate *update, int index)
{
    return update->task->observation_frames[index] > update->since_frame;
}

static void put_observations(Bytes *out, const TaskUpdate *update, size_t count)
{
    wire_put_array(out, count);
    for (int i = 0; count > 0 && i < update->observations->count; i++) {
        const ObservationDef *def = &update->observations->items[i];
        if (!is_observation_new(update, i))
            continue;
        wire_put_array(out, 1 + (size_t)def->size);
        wire_put_int(out, i);
        for (int j = 0; j < def->size; j++)
            wire_put_float(out, update->task->values.numbers[def->offset + j]);
    }
}

void task_update_put(Bytes *out, const TaskUpdate *update)
{
    const PawnTask *task = update->task;
    size_t new_observations = 0;
    for (int i = 0; task && i < update->observations->count; i++)
        new_observations += is_observation_new(update, i);
    bool has_instruction = task && task->instruction_frame > update->since_frame;
    bool has_objective =
        task && update->with_objective && task->objective_frame > update->since_frame;
    if (update->held_actor == ACTOR_NONE && !new_observations && !has_instruction &&
        !has_objective && !update->event_count)
        return;
    wire_put_array(out, 5);
    wire_put_int(out, update->held_actor);
    put_observations(out, update, new_observations);
    if (has_instruction)
        wire_put_text(out, task->values.instruction);
    else
        wire_put_bool(out, false);
    if (has_objective)
        put_objective(out, &task->objective);
    else
        wire_put_bool(out, false);
    wire_put_array(out, update->event_count);
    for (size_t i = 0; i < update->event_count; i++) {
        wire_put_array(out, 2);
        wire_put_int(out, update->events[i].sim_frame);
        wire_put_binary(out, bytes_span(&update->events[i].json));
    }
}

// Reading one

static ActorId read_actor(Cursor *items)
{
    return (ActorId)cursor_int(items, ACTOR_NONE, ACTOR_ID_MAX);
}

static void read_objective(Cursor items, Objective *objective)
{
    *objective = OBJECTIVE_EMPTY;
    objective->kind = (ObjectiveKind)cursor_int(&items, OBJECTIVE_NONE, OBJECTIVE_CARRY);
    objective->serial = (int32_t)cursor_int(&items, 1, INT32_MAX);
    objective->actor = read_actor(&items);
    objective->place_actor = read_actor(&items);
    objective->place_cm = cursor_vec3(&items);
    objective->within_cm = cursor_finite(&items);
    objective->button = (int32_t)cursor_int(&items, -1, BUTTONS_MAX - 1);
    Cursor avoid = cursor_array(&items);
    while (avoid.remaining > 0 && objective->avoid_count < OBJECTIVE_AVOID_MAX)
        objective->avoid[objective->avoid_count++] = read_actor(&avoid);
}

static void read_observation(Cursor items, ReceivedTask *task)
{
    int64_t index = cursor_int(&items, 0, task->observations.count - 1);
    const ObservationDef *def = &task->observations.items[index];
    for (int i = 0; i < def->size && !*items.failed; i++) {
        double number = cursor_number(&items);
        if (observation_admits(def, number))
            task->values.numbers[def->offset + i] = (float)number;
        else
            *items.failed = true;
    }
}

static void read_event(Cursor items, int32_t known_frame, Bytes *events)
{
    int64_t sim_frame = cursor_int(&items, 0, INT32_MAX);
    Span json = cursor_binary(&items);
    if (sim_frame <= known_frame)
        return;
    if (events->count > 0)
        array_push(events, ',');
    bytes_append(events, json.data, json.size);
}

// Passes over the next item if it is the `false` that stands for no change.
static bool skip_unchanged(Cursor *items)
{
    if (items->remaining == 0 || items->next->type != MSGPACK_OBJECT_BOOLEAN)
        return false;
    cursor_any(items);
    return true;
}

bool task_update_apply(const msgpack_object *update, int32_t known_frame, ReceivedTask *task,
                       Error *error)
{
    bool failed = false;
    Cursor items = cursor_over(update, &failed);
    task->held_actor = read_actor(&items);
    for (Cursor changes = cursor_array(&items); changes.remaining > 0 && !failed;)
        read_observation(cursor_array(&changes), task);
    if (!skip_unchanged(&items))
        cursor_text(&items, task->values.instruction, INSTRUCTION_SIZE);
    if (!skip_unchanged(&items))
        read_objective(cursor_array(&items), &task->objective);
    for (Cursor events = cursor_array(&items); events.remaining > 0 && !failed;)
        read_event(cursor_array(&events), known_frame, &task->events);
    return !failed || error_input(error, "the task in an entry of steps is malformed");
}
