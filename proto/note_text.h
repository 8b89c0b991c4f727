// The scripts' events as one line for a person, in a log or a player's window.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// `data` is the event's JSON. Returns false for an event that is not meant for people.
bool note_describe(const char *name, const char *data, char *text, size_t size);
