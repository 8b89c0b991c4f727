// A scene's layout: what tells one course from another when courses are divided among splits.
#pragma once

#include "common/scene/scene.h"

// Covers the starts, the goal, and each actor's shape, size and pose, what it blocks and whether it
// is a target. It leaves out the look, the actors' names and order, and the time limit. Stores hold
// it, so the same scene must give the same hash in every release.
uint64_t scene_layout_hash(const Scene *scene);
