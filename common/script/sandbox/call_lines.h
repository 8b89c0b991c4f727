// The line that an error in a call names. Lua 5.4.4 gives the line where the whole expression
// starts, such as that of `a` in `a:b():c()`, and 5.4.7 the line of the call's arguments. Scripts
// and events can see it, so the sandbox works out the first from the source.
#pragma once

#include "common/base/array.h"

typedef struct CallLine {
    int function; // 0 is the chunk, and the rest count in the order in which they begin
    int order;    // in which calls end, which is that of their instructions
    int line;
} CallLine;

typedef Array(CallLine) CallLines;

// Lists the calls of source that Lua has accepted, by function and then by order.
void call_lines_find(Span text, CallLines *calls);

// For source in which Lua expected a `)` at the token that ends at `token_end`, or at the end of
// the text if that is beyond it. Returns the line of the call that is open there, or else 0.
int call_lines_find_unclosed(Span text, size_t token_end);
