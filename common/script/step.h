// The host's listeners on its world: which script callbacks run in each phase of a step.
#pragma once

#include "common/script/runtime/runtime.h"

void step_listen(ScriptHost *host);
void step_stop_listening(ScriptHost *host);
