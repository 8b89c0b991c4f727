// Edit distance, for "did you mean" suggestions.
#pragma once

// The edit distance: insertions, deletions, replacements and swaps of two neighbours. Case is
// ignored, and so is all but the first 64 bytes of each.
int spelling_distance(const char *a, const char *b);
