// An episode's events as the JSON that the exports write.
#pragma once

#include <jansson.h>

#include "common/model/rows.h"

// The shot among one frame's events, as the list `combat_events`.
void event_json_combat_list(Bytes *out, const EventRow *events, size_t count);

// An event's `event`, `shot_id`, `target_id`, `victim_pawn` and `data`.
json_t *event_json_object(const EventRow *event);

// Appends checked events to `items`, the inside of a JSON list. Each is one of those objects, with
// its `sim_frame`.
void event_json_add_items(Bytes *items, const EventRow *events, size_t count);

// Writes the list of those items as a JSON string, which has one type whatever the events hold.
void event_json_list_as_string(Bytes *out, const Bytes *items);
