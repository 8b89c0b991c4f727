// Turns what a user wrote into a Lua function.
#pragma once

#include "common/script/sandbox/sandbox.h"

// `#` on a table with holes depends on the table's history and on hashes, and no metamethod can
// reach a plain table. So `#items` is compiled as `"#items"^items`, which has the same precedence
// and lines, and the strings' __pow takes a left operand with this first character as a request for
// the length. The rest of it is for error messages.
#define SOURCE_LENGTH_MARK '#'

// Like luaL_loadbuffer, for text only.
int source_compile(lua_State *lua, Span text, const char *chunk_name);

// What source_compile leaves on the stack depends on Lua's patch version. These take it from there.

// Appends the function's bytecode, which does not.
void source_dump(lua_State *lua, Span text, int32_t sim_version, Bytes *code);
// Replaces the error's message by the one that Lua 5.4.4 gives.
void source_normalize_error(lua_State *lua, Span text, const char *chunk_name);

// Gives a file's text as UTF-8, with the same lines. The error does not name the file.
bool source_decode(Span file, int32_t sim_version, Bytes *text, Error *error);
