// Tells scripts and the recording what physics has done in a step.
#pragma once

#include "common/script/runtime/runtime.h"

// A contact is an event if it is this fast and this strong, and among the frame's strongest.
#define CONTACT_EVENT_SPEED_MIN_CM_S 100.0
#define CONTACT_EVENT_IMPULSE_MIN_KG_CM_S 50.0
#define CONTACT_EVENTS_PER_FRAME 8

// Records the `contact` events, and a `script_error` if physics has passed a limit.
void contacts_record(ScriptHost *host);
// Calls OnContact. The host has a Lua state.
void contacts_report(ScriptHost *host);
