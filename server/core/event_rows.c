#include "server/core/event_rows.h"

#include "common/base/text.h"
#include "common/sim/tasks.h"
#include "common/store/start_snapshot.h"
#include "server/core/json_scalars.h"

// A frame's events are always in one batch, so their count gives the sequence.
static void push_event(RowBatch *rows, EventRow row)
{
    size_t count = rows->events.count;
    if (count > 0 && rows->events.items[count - 1].sim_frame == row.sim_frame)
        row.sequence = rows->events.items[count - 1].sequence + 1;
    array_push(&rows->events, row);
}

void event_rows_add_script_event(RowBatch *rows, const World *world, PawnId pawn,
                                 const ScriptEvent *note)
{
    EventRow row = {world->pawns.items[pawn].frame, .shot_id = note->shot_id,
                    .data = text_duplicate(note->data), note->victim + 1};
    if (note->victim != PAWN_NONE)
        TEXT_FORMAT(row.target_id, PAWN_NAME_FORMAT, note->victim);
    TEXT_COPY(row.event, note->name);
    push_event(rows, row);
}

// Closes the JSON object in `data`, and takes it over.
static void add_event(RowBatch *rows, const Shot *shot, const char *event, const char *target_id,
                      Bytes *data)
{
    bytes_append(data, "}", sizeof "}");
    EventRow row = {
        .sim_frame = shot->shooter->frame,
        .shot_id = shot->shot_id,
        .data = (char *)data->items,
        .victim = target_id[0] ? shot->victim + 1 : 0,
    };
    *data = (Bytes){0};
    TEXT_COPY(row.event, event);
    TEXT_COPY(row.target_id, target_id);
    push_event(rows, row);
}

static void put_vec3(Bytes *out, const char *before, Vec3 value)
{
    value = vec3_without_negative_zero(value);
    bytes_append_text(out, before);
    array_push(out, '[');
    json_scalars_put_real(out, value.x);
    array_push(out, ',');
    json_scalars_put_real(out, value.y);
    array_push(out, ',');
    json_scalars_put_real(out, value.z);
    array_push(out, ']');
}

void event_rows_add_shot(RowBatch *rows, const Scene *scene, const Shot *shot)
{
    Bytes data = {0};
    array_push(&data, '{');
    add_event(rows, shot, "fire", "", &data);

    put_vec3(&data, "{\"origin_cm\":", shot->ray.origin_cm);
    put_vec3(&data, ",\"direction\":", shot->ray.direction);
    add_event(rows, shot, "shot", "", &data);

    const Actor *hit = shot->hit.actor == ACTOR_NONE ? NULL : scene_actor(scene, shot->hit.actor);
    put_vec3(&data, "{\"impact_position_cm\":", shot->hit.point_cm);
    bytes_append_text(&data, ",\"distance_cm\":");
    json_scalars_put_real(&data, shot->hit.distance_cm);
    add_event(rows, shot, hit ? "hit" : "miss", hit ? hit->name : "", &data);
}

static TaskRowWriter *create_writer(void)
{
    TaskRowWriter *writer = memory_new(1, sizeof *writer);
    writer->has_start = true;
    return writer;
}

// Returns NULL if the scene as it was built says it all.
static char *format_start_snapshot(const World *world, PawnId pawn)
{
    Snapshot snapshot = {0};
    world_snapshot_for(world, pawn, world->frame, &snapshot);
    char *text = snapshot.actors.count > 0 ? start_snapshot_format(&snapshot) : NULL;
    snapshot_free(&snapshot);
    return text;
}

TaskLog task_log_begin(const World *world, PawnId pawn)
{
    const PawnTask *task = world_task(world, pawn);
    int32_t health = world->pawns.items[pawn].health;
    char *snapshot = format_start_snapshot(world, pawn);
    if (!task && health == 0 && !snapshot)
        return (TaskLog){0};
    TaskRowWriter *writer = create_writer();
    writer->start_health = health;
    writer->start_snapshot = snapshot;
    if (task)
        writer->values = task->values;
    return (TaskLog){writer};
}

void task_log_add_frame(TaskLog *log, const World *world, PawnId pawn, RowBatch *rows)
{
    static const TaskValues NONE;
    const PawnTask *task = world_task(world, pawn);
    if (task && !log->writer)
        log->writer = create_writer();
    if (log->writer && rule_task_rows_are_recorded(world->sim_version))
        task_rows_add(log->writer, &world->observations, task ? &task->values : &NONE,
                      world->pawns.items[pawn].frame, rows);
}

void task_log_free(TaskLog *log)
{
    if (log->writer)
        free(log->writer->start_snapshot);
    free(log->writer);
    log->writer = NULL;
}
