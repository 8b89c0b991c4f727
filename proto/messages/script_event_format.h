// The scripts' events as one line for a person, in a log or a player's window.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "proto/messages/messages.h"

// `data` is the event's JSON. Returns false for an event that is not meant for people.
bool script_event_describe(const char *name, const char *data, char *text, size_t size);

// Sets the file, the line and the message from the data of a `script_error` event.
void script_event_read_failure(const char *data, ScriptFailure *failure);

bool script_event_is_successful_reload(const char *name, const char *data);
