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

void event_json_combat_list(Bytes *out, const EventRow *events, size_t count)
{
    array_push(out, '[');
    int sequence = 0;
    for (size_t i = 0; i < count; i++) {
        if (text_index(COMBAT_EVENT_NAMES, events[i].event) < 0)
            continue;
        if (sequence > 0)
            array_push(out, ',');
        put_combat_event(out, &events[i], sequence++);
    }
    array_push(out, ']');
}

json_t *event_json_object(const EventRow *event)
{
    return json_pack("{ss so? ss? so? so?}", "event", event->event, "shot_id",
                     event->shot_id >= 0 ? json_integer(event->shot_id) : NULL, "target_id",
                     event->target_id[0] ? event->target_id : NULL, "victim_pawn",
                     event->victim ? json_integer(event->victim - 1) : NULL, "data",
                     json_loads(event->data, 0, NULL));
}

void event_json_add_items(Bytes *items, const EventRow *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (items->count > 0)
            array_push(items, ',');
        json_t *object = json_pack("{si}", "sim_frame", events[i].sim_frame);
        json_object_update_new(object, event_json_object(&events[i]));
        json_text_value(items, object);
        json_decref(object);
    }
}

void event_json_list_as_string(Bytes *out, const Bytes *items)
{
    Bytes list = {0};
    array_push(&list, '[');
    bytes_append(&list, items->items, items->count);
    bytes_append(&list, "]", sizeof "]");
    json_text_string(out, (const char *)list.items);
    array_free(&list);
}
