// An episode's events as the JSON that the exports write.
#pragma once

#include <jansson.h>

#include "common/store/episode.h"

// A frame's shot as the list `combat_events`. *next_event is an index into the episode's events,
// which starts at 0 and moves on, so frames must be asked for in order.
void event_json_combat_list(Bytes *out, const Episode *episode, int32_t sim_frame,
                            size_t *next_event);

// The index of the first event in that frame or a later one.
size_t event_json_first_index(const Episode *episode, int32_t sim_frame);

// An event's `event`, `shot_id`, `target_id`, `victim_pawn` and `data`.
json_t *event_json_object(const EventRow *event);

// Every event of those frames, as a list of those objects, each with its `sim_frame`. The
// episode has passed check_rows.
void event_json_list(Bytes *out, const Episode *episode, int32_t first_frame, int32_t last_frame);
// That list's text as a JSON string, which has one type whatever the events hold.
void event_json_list_as_string(Bytes *out, const Episode *episode, int32_t first_frame,
                               int32_t last_frame);
