#include "client/dataset/export/event_json.h"

#include "client/util/json_text.h"
#include "common/base/text.h"

static void put_combat_event(Bytes *out, const EventRow *event, int sequence)
{
    json_t *object = json_pack("{si ss si}", "sequence", sequence, "event", event->event, "shot_id",
                               event->shot_id);
    if (text_equal(event->event, "hit") || text_equal(event->event, "miss"))
        json_object_set_new(object, "target_id",
                            event->target_id[0] ? json_string(event->target_id) : json_null());
    json_object_update_missing_new(object, json_loads(event->data, 0, NULL));
    json_text_value(out, object);
    json_decref(object);
}

void event_json_combat_list(Bytes *out, const Episode *episode, int32_t sim_frame,
                            size_t *next_event)
{
    const RowBatch *rows = &episode->rows;
    array_push(out, '[');
    for (int sequence = 0; *next_event < rows->events.count; ++*next_event) {
        const EventRow *event = &rows->events.items[*next_event];
        if (event->sim_frame > sim_frame)
            break;
        if (event->sim_frame < sim_frame || text_index(COMBAT_EVENT_NAMES, event->event) < 0)
            continue;
        if (sequence > 0)
            array_push(out, ',');
        put_combat_event(out, event, sequence++);
    }
    array_push(out, ']');
}

// Binary search, because to walk there for each sample would take quadratic time.
size_t event_json_first_index(const Episode *episode, int32_t sim_frame)
{
    size_t low = 0, high = episode->rows.events.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (episode->rows.events.items[middle].sim_frame < sim_frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

json_t *event_json_object(const EventRow *event)
{
    return json_pack("{ss so? ss? so? so?}", "event", event->event, "shot_id",
                     event->shot_id >= 0 ? json_integer(event->shot_id) : NULL, "target_id",
                     event->target_id[0] ? event->target_id : NULL, "victim_pawn",
                     event->victim ? json_integer(event->victim - 1) : NULL, "data",
                     json_loads(event->data, 0, NULL));
}

void event_json_list(Bytes *out, const Episode *episode, int32_t first_frame, int32_t last_frame)
{
    const RowBatch *rows = &episode->rows;
    size_t first = event_json_first_index(episode, first_frame);
    array_push(out, '[');
    for (size_t i = first; i < rows->events.count; i++) {
        const EventRow *event = &rows->events.items[i];
        if (event->sim_frame > last_frame)
            break;
        if (i > first)
            array_push(out, ',');
        json_t *object = json_pack("{si}", "sim_frame", event->sim_frame);
        json_object_update_new(object, event_json_object(event));
        json_text_value(out, object);
        json_decref(object);
    }
    array_push(out, ']');
}

void event_json_list_as_string(Bytes *out, const Episode *episode, int32_t first_frame,
                               int32_t last_frame)
{
    Bytes list = {0};
    event_json_list(&list, episode, first_frame, last_frame);
    array_push(&list, '\0');
    json_text_string(out, (const char *)list.items);
    array_free(&list);
}
