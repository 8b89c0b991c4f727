// The event types, weapons and maps that PUBG is known to write. They say nothing about a player,
// even one who is called "Kill" or "AK47". A word that is missing here is only checked harder.
#pragma once

#include <stdbool.h>

bool allowlist_has(const char *word);
