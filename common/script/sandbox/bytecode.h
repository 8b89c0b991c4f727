// Makes compiled Lua the same whichever patch version of 5.4 compiled it. The format of a dumped
// chunk is the same in all of them.
#pragma once

#include "common/script/sandbox/call_lines.h"

// Copies what lua_dump wrote, with the given line for each call. With `patches_bugs` it also
// corrects two things that some versions compile wrongly:
// - Before 5.4.8, `t[a < b]` does not load `t` when the comparison is true, if `t` is an upvalue.
// - In 5.4.4, a generic `for` keeps its closing value open if a `break` in it leaves a closure.
void bytecode_normalize(Span dumped, const CallLines *calls, bool patches_bugs, Bytes *normalized);
