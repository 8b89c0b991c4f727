// The bytes of Joined.movers: how the solids of a branch's world moved before it was handed over.
#pragma once

#include "common/base/error.h"
#include "common/nav/movers.h"

#define MOVER_HISTORY_MAX 1024

// Only of those that have travelled. It writes nothing if there are none.
void mover_history_put(Bytes *out, const Movers *movers);
// Fills a zeroed one, which is fit only for movers_recall. Free it in any case.
bool mover_history_read(Span bytes, Movers *history, Error *error);
