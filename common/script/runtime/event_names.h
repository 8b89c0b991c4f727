// The names of the events that a script host emits.
#pragma once

// Besides SCRIPT_EVENT_ERROR, which has {"file", "line", "message"}:
#define NOTE_LOG "log"       // {"text"}
#define NOTE_RELOAD "reload" // {"file", "source", "ok"}, with "line" and "message" if it is not
