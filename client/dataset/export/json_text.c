#include "client/dataset/export/json_text.h"

#include "common/base/text.h"

void json_text_string(Bytes *out, const char *text)
{
    array_push(out, '"');
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++) {
        if (*byte == '"' || *byte == '\\')
            bytes_format(out, "\\%c", *byte);
        else if (*byte < 0x20)
            bytes_format(out, "\\u%04x", *byte);
        else
            array_push(out, *byte);
    }
    array_push(out, '"');
}

const char *json_text_flag(bool flag)
{
    return flag ? "true" : "false";
}

void json_text_number(Bytes *out, double value)
{
    // A third of a trajectory's numbers are zero.
    if (value == 0)
        bytes_append_text(out, signbit(value) ? "-0.0" : "0.0");
    else
        bytes_format(out, value == trunc(value) && fabs(value) < 1e17 ? "%.1f" : "%.17g", value);
}

void json_text_numbers(Bytes *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            array_push(out, ',');
        json_text_number(out, values[i]);
    }
}

static int append_dump(const char *text, size_t size, void *out)
{
    bytes_append(out, text, size);
    return 0;
}

void json_text_value(Bytes *out, const json_t *value)
{
    json_dump_callback(value, append_dump, out, JSON_COMPACT);
}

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

void json_text_combat_events(Bytes *out, const Episode *episode, int32_t sim_frame,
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

// By bisection, because to walk there for each sample would take quadratic time.
size_t json_text_first_event(const Episode *episode, int32_t sim_frame)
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

json_t *json_text_event_object(const EventRow *event)
{
    return json_pack("{ss so? ss? so? so?}", "event", event->event, "shot_id",
                     event->shot_id >= 0 ? json_integer(event->shot_id) : NULL, "target_id",
                     event->target_id[0] ? event->target_id : NULL, "victim_pawn",
                     event->victim ? json_integer(event->victim - 1) : NULL, "data",
                     json_loads(event->data, 0, NULL));
}

void json_text_events(Bytes *out, const Episode *episode, int32_t first_frame, int32_t last_frame)
{
    const RowBatch *rows = &episode->rows;
    size_t first = json_text_first_event(episode, first_frame);
    array_push(out, '[');
    for (size_t i = first; i < rows->events.count; i++) {
        const EventRow *event = &rows->events.items[i];
        if (event->sim_frame > last_frame)
            break;
        if (i > first)
            array_push(out, ',');
        json_t *object = json_pack("{si}", "sim_frame", event->sim_frame);
        json_object_update_new(object, json_text_event_object(event));
        json_text_value(out, object);
        json_decref(object);
    }
    array_push(out, ']');
}

void json_text_events_as_string(Bytes *out, const Episode *episode, int32_t first_frame,
                                int32_t last_frame)
{
    Bytes list = {0};
    json_text_events(&list, episode, first_frame, last_frame);
    array_push(&list, '\0');
    json_text_string(out, (const char *)list.items);
    array_free(&list);
}

void json_text_document(Bytes *out, const json_t *document)
{
    json_dump_callback(document, append_dump, out, JSON_INDENT(2));
    array_push(out, '\n');
}
