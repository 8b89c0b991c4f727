// Appends JSON as text, for files with millions of lines, where building a tree for each is too
// slow.
#pragma once

#include <jansson.h>

#include "common/store/episode.h"

// The text must be UTF-8.
void json_text_string(Bytes *out, const char *text);

// Returns the word, for use with bytes_format.
const char *json_text_flag(bool flag);

// Finite numbers, which read back as floats with the same bits. The second has no brackets.
void json_text_number(Bytes *out, double value);
void json_text_numbers(Bytes *out, const double *values, size_t count);

// A frame's shot as the list `combat_events`. *next_event is an index into the episode's events,
// which starts at 0 and moves on, so frames must be asked for in order.
void json_text_combat_events(Bytes *out, const Episode *episode, int32_t sim_frame,
                             size_t *next_event);

// The index of the first event in that frame or a later one.
size_t json_text_first_event(const Episode *episode, int32_t sim_frame);

// An event's `event`, `shot_id`, `target_id`, `victim_pawn` and `data`.
json_t *json_text_event_object(const EventRow *event);

// Every event of those frames, as a list of those objects, each with its `sim_frame`. The
// episode has passed check_rows.
void json_text_events(Bytes *out, const Episode *episode, int32_t first_frame, int32_t last_frame);
// That list's text as a JSON string, which has one type whatever the events hold.
void json_text_events_as_string(Bytes *out, const Episode *episode, int32_t first_frame,
                                int32_t last_frame);

// An object or a list, on one line.
void json_text_value(Bytes *out, const json_t *value);

// A whole document, indented, with a final newline.
void json_text_document(Bytes *out, const json_t *document);
