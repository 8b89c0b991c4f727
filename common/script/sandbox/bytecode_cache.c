// Every episode loads the same few scripts, so the process keeps them compiled. A sandbox is given
// the compiled form whether or not it was cached, and so cannot tell.
#include <pthread.h>

#include "common/base/text.h"
#include "common/script/sandbox/error_location.h"
#include "common/script/sandbox/source.h"
#include "common/script/sandbox/state.h"

#define CACHE_SIZE 64

typedef struct Chunk {
    Bytes name; // "@path" with its terminator, which the code contains too
    Bytes file, code;
    int32_t sim_version;
} Chunk;

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static Chunk cache[CACHE_SIZE];
static size_t compiled_count;

static void chunk_free(Chunk *chunk)
{
    array_free(&chunk->name);
    array_free(&chunk->file);
    array_free(&chunk->code);
}

static bool compile_text(const char *path, Span text, Chunk *chunk, Error *error)
{
    if (text.size > 0 && text.data[0] == LUA_SIGNATURE[0])
        return error_input(error, "%s:1: this is compiled Lua. Use its source", path);
    bytes_format(&chunk->name, "@%s%c", path, 0);
    lua_State *lua = luaL_newstate();
    if (!lua)
        memory_exhausted();
    int status = source_compile(lua, text, (const char *)chunk->name.items);
    if (status == LUA_ERRMEM)
        memory_exhausted();
    bool has_compiled = status == LUA_OK;
    if (has_compiled) {
        source_dump(lua, text, chunk->sim_version, &chunk->code);
    } else {
        source_normalize_error(lua, text, (const char *)chunk->name.items);
        error_with_file_location(path, 1, lua_tostring(lua, -1), error);
    }
    lua_close(lua);
    return has_compiled;
}

static bool compile(const char *path, Span file, Chunk *chunk, Error *error)
{
    if (file.size > SANDBOX_SOURCE_MAX_BYTES)
        return error_input(error, "%s: a script may be at most %zu MiB. Split it", path,
                           SANDBOX_SOURCE_MAX_BYTES >> 20);
    Bytes text = {0};
    Error cause;
    bool has_compiled = source_decode(file, chunk->sim_version, &text, &cause)
                            ? compile_text(path, bytes_span(&text), chunk, error)
                            : error_input(error, "%s: %s", path, cause.message);
    array_free(&text);
    return has_compiled;
}

static const Chunk *find_or_compile(const char *path, Span file, int32_t sim_version, Error *error)
{
    for (const Chunk *chunk = cache; chunk < cache + MIN(compiled_count, CACHE_SIZE); chunk++)
        if (chunk->sim_version == sim_version && chunk->file.count == file.size &&
            text_equal((char *)chunk->name.items + 1, path) &&
            (file.size == 0 || memcmp(chunk->file.items, file.data, file.size) == 0))
            return chunk;
    Chunk chunk = {.sim_version = sim_version};
    if (!compile(path, file, &chunk, error)) {
        chunk_free(&chunk);
        return NULL;
    }
    bytes_append(&chunk.file, file.data, file.size);
    Chunk *oldest = &cache[compiled_count++ % CACHE_SIZE];
    chunk_free(oldest);
    *oldest = chunk;
    return oldest;
}

bool sandbox_load(lua_State *lua, const Asset *source, const char *path, int environment,
                  Error *error)
{
    environment = lua_absindex(lua, environment);
    luaL_checkstack(lua, 2, NULL);
    pthread_mutex_lock(&cache_lock);
    const Chunk *chunk =
        find_or_compile(path, bytes_span(&source->bytes), sandbox_of(lua)->sim_version, error);
    bool has_loaded = chunk && luaL_loadbufferx(lua, (const char *)chunk->code.items,
                                                chunk->code.count, path, "b") == LUA_OK;
    pthread_mutex_unlock(&cache_lock);
    sandbox_reset_cost();
    if (has_loaded) {
        lua_pushvalue(lua, environment);
        lua_setupvalue(lua, -2, 1);
    } else if (chunk) {
        error_with_file_location(path, 1, lua_tostring(lua, -1), error);
        lua_pop(lua, 1);
    }
    return has_loaded;
}

bool sandbox_check_syntax(const char *path, Span source, Error *error)
{
    pthread_mutex_lock(&cache_lock);
    bool has_compiled = find_or_compile(path, source, SIM_VERSION, error) != NULL;
    pthread_mutex_unlock(&cache_lock);
    return has_compiled;
}
