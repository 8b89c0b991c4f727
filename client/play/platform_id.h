// Finds the id that a recruiting platform has appended to a link, as in ?PROLIFIC_PID=a.
#pragma once

#include "proto/messages/study_messages.h"

// The key's first usable value, percent-decoded, from before or after the link's #. Its case does
// not matter. The result is empty if there is none, as when a platform's preview has left a
// {{placeholder}}.
PlatformId platform_id_find(const char *link, const char *key);
