// The host's listeners on its world: what scripts hear, and when in a step they hear it.
#pragma once

#include "common/script/runtime.h"

void step_listen(ScriptHost *host);
void step_stop_listening(ScriptHost *host);
