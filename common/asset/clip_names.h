// The message for a clip's name that a mesh lacks.
#pragma once

#include "common/scene/rig.h"

// The rig has clips. Lists as many as fit, the closest to the name first.
void clip_names_explain_unknown(const Rig *rig, const char *name, char *message, size_t size);
