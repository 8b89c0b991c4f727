#include "server/session/step_events.h"

#include <jansson.h>

#include "server/core/event_rows.h"

void step_events_add_script_event(StepEvents *events, const Seat *seat, const ScriptEvent *event)
{
    event_rows_add_script_event(&events->script_rows, seat->match->world, seat->pawn, event);
}

static int append_dump(const char *text, size_t size, void *out)
{
    bytes_append(out, text, size);
    return 0;
}

// The data is JSON text already, so it goes in as it is, in place of the closing brace.
static void add_rows(StepEvents *events, const RowBatch *rows)
{
    array_for_each (row, &rows->events) {
        StepEvent event = {row->sim_frame};
        json_t *head =
            json_pack("{si ss so? ss? so?}", "sim_frame", row->sim_frame, "event", row->event,
                      "shot_id", row->shot_id >= 0 ? json_integer(row->shot_id) : NULL, "target_id",
                      row->target_id[0] ? row->target_id : NULL, "victim_pawn",
                      row->victim ? json_integer(row->victim - 1) : NULL);
        if (json_dump_callback(head, append_dump, &event.json, JSON_COMPACT) == 0) {
            event.json.count--;
            bytes_format(&event.json, ",\"data\":%s}", row->data);
            events->bytes += event.json.count;
            array_push(&events->unseen, event);
        }
        json_decref(head);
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
