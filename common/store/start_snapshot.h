// The world of an episode's starting state, as the text of a task row.
//
// A match's rows give its world after each frame. A pawn joins between two frames, and its scripts
// may change the world as it does. In a shared world it may then wait some frames to enter. So the
// episode keeps the snapshot that its player was first sent, less what the rows already say: the
// world frame before it joined, the pawns, and the actors that have changed since that frame.
#pragma once

#include "common/scene/snapshot.h"

// The snapshot's MessagePack in base64. The caller frees it.
char *start_snapshot_format(const Snapshot *snapshot);

// The text may come from anyone. The caller frees the snapshot, even if this fails.
bool start_snapshot_parse(const char *text, Snapshot *snapshot);
