// Fills the {{slots}} of a text that the build has embedded.
#pragma once

#include "common/base/array.h"

// A NULL name ends a table.
typedef struct Slot {
    const char *name;
    const Bytes *content;
} Slot;

// The table has every slot that the text names. Contents go in as they are, and are not searched
// for further slots.
void template_fill(Bytes *out, const char *text, const Slot *slots);
