#include "server/session/step_events.h"

#include <inttypes.h>

#include "server/core/event_rows.h"
#include "server/core/json_scalars.h"

void step_events_add_script_event(StepEvents *events, const Seat *seat, const ScriptEvent *event)
{
    event_rows_add_script_event(&events->script_rows, seat->match->world, seat->pawn, event);
}

// A negative number is null.
static void put_optional_id(Bytes *out, int64_t id)
{
    if (id < 0)
        bytes_append_text(out, "null");
    else
        bytes_format(out, "%" PRId64, id);
}

static void put_row(Bytes *out, const EventRow *row)
{
    bytes_format(out, "{\"sim_frame\":%d,\"event\":", row->sim_frame);
    json_scalars_put_string(out, row->event);
    bytes_append_text(out, ",\"shot_id\":");
    put_optional_id(out, row->shot_id);
    bytes_append_text(out, ",\"target_id\":");
    if (row->target_id[0])
        json_scalars_put_string(out, row->target_id);
    else
        bytes_append_text(out, "null");
    bytes_append_text(out, ",\"victim_pawn\":");
    put_optional_id(out, row->victim - 1);
    bytes_append_text(out, ",\"data\":");
    bytes_append_text(out, row->data);
    array_push(out, '}');
}

static void add_rows(StepEvents *events, const RowBatch *rows)
{
    array_for_each (row, &rows->events) {
        StepEvent event = {row->sim_frame};
        put_row(&event.json, row);
        events->bytes += event.json.count;
        array_push(&events->unseen, event);
    }
}

static void forget_up_to(StepEvents *events, int32_t sim_frame)
{
    size_t count = 0;
    for (; count < events->unseen.count && (events->unseen.items[count].sim_frame <= sim_frame ||
                                            events->bytes > STEP_EVENTS_MAX_BYTES);
         count++) {
        events->bytes -= events->unseen.items[count].json.count;
        array_free(&events->unseen.items[count].json);
    }
    events->unseen.count -= count;
    if (count > 0)
        memmove(events->unseen.items, events->unseen.items + count,
                events->unseen.count * sizeof(StepEvent));
}

void step_events_finish_frame(StepEvents *events, const Seat *seat, int32_t seen_world_frame)
{
    const World *world = seat->match->world;
    array_for_each (shot, &world->shots) {
        if (shot->shooter->id != seat->pawn)
            continue;
        RowBatch rows = {0};
        event_rows_add_shot(&rows, &world->scene, shot);
        add_rows(events, &rows);
        row_batch_free(&rows);
    }
    add_rows(events, &events->script_rows);
    row_batch_clear(&events->script_rows);
    int32_t frames_ago = world->frame - MIN(seen_world_frame, world->frame - 1);
    forget_up_to(events, seat->frame.sim_frame - frames_ago);
}

void step_events_free(StepEvents *events)
{
    forget_up_to(events, INT32_MAX);
    array_free(&events->unseen);
    row_batch_free(&events->script_rows);
}
