#include <assert.h>
#include <pthread.h>

#include "common/base/text.h"
#include "common/script/sandbox/error_location.h"
#include "common/script/sandbox/libc_interpose.h"
#include "common/script/sandbox/library.h"
#include "common/script/sandbox/limits.h"

// A coroutine counts its instructions apart from the rest, and may end before they are charged.
#define RESUME_COST 30

static char version_text[16];

// From "$LuaVersion: Lua 5.4.4  Copyright ...".
static void read_version(void)
{
    const char *number = lua_ident + strcspn(lua_ident, "0123456789");
    TEXT_FORMAT(version_text, "%.*s", (int)strcspn(number, " "), number);
}

const char *sandbox_lua_version(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_version);
    return version_text;
}

// A weak table shows when the collector ran, and a metatable can gain its `__mode` at any time, so
// no check in setmetatable would do. The collector knows that field by the address of one interned
// string. Once that string is spelt otherwise, a script's "__mode" is a key like any other.
static void reserve_weak_tables(lua_State *lua)
{
    lua_createtable(lua, 0, 1);
    char *field = (char *)lua_pushliteral(lua, "__mode");
    lua_pushliteral(lua, "k");
    lua_rawset(lua, -3);
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_WEAK_KEYS_METATABLE);
    memset(field, 0xfe, strlen(field));
}

void sandbox_push_weak_table(lua_State *lua, int slot)
{
    if (lua_rawgeti(lua, LUA_REGISTRYINDEX, slot) == LUA_TTABLE)
        return;
    lua_pop(lua, 1);
    lua_newtable(lua);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_WEAK_KEYS_METATABLE);
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, LUA_REGISTRYINDEX, slot);
}

static Sandbox *create(int64_t seed, bool is_savable)
{
    libc_interpose_must_be_linked();
    Sandbox *sandbox = memory_new(1, sizeof *sandbox);
    sandbox->references = 1;
    sandbox->pool.is_savable = is_savable;
    sandbox->random = random_seeded((uint64_t)seed, 0);
    sandbox->sim_version = SIM_VERSION;
    sandbox->next_serial = (uint64_t)UINT32_MAX + 1; // above those of sandbox_set_order
    sandbox->lua = lua_newstate(limits_allocate, sandbox);
    *(Sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
    sandbox_set_budget(sandbox, SANDBOX_BUILD_BUDGET);
    reserve_weak_tables(sandbox->lua);
    library_install(sandbox->lua);
    return sandbox;
}

Sandbox *sandbox_create(int64_t seed)
{
    return create(seed, false);
}

Sandbox *sandbox_create_savable(int64_t seed)
{
    return create(seed, true);
}

static void release(Sandbox *sandbox)
{
    if (--sandbox->references > 0)
        return;
    pool_free_regions(&sandbox->pool, 0);
    free(sandbox);
}

void sandbox_destroy(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    // No object has a finalizer that does more than free memory.
    if (sandbox->pool.malloc_blocks > 0)
        lua_close(sandbox->lua);
    sandbox->lua = NULL;
    pool_free_regions(&sandbox->pool, sandbox->pool.saved_regions);
    release(sandbox);
}

struct SandboxCopy {
    Sandbox *sandbox;
    PoolCopy *heap;
    uint8_t members[offsetof(Sandbox, references)];
};

SandboxCopy *sandbox_save(Sandbox *sandbox)
{
    assert(!sandbox->running);
    SandboxCopy copy = {sandbox, pool_save(&sandbox->pool)};
    if (!copy.heap)
        return NULL;
    sandbox->references++;
    memcpy(copy.members, sandbox, sizeof copy.members);
    return memory_copy(&copy, sizeof copy);
}

size_t sandbox_copy_bytes(const SandboxCopy *copy)
{
    return sizeof *copy + sizeof *copy->heap + copy->heap->size;
}

Sandbox *sandbox_restore(const SandboxCopy *copy)
{
    Sandbox *sandbox = copy->sandbox;
    assert(!sandbox->lua);
    sandbox->references++;
    memcpy(sandbox, copy->members, sizeof copy->members);
    pool_restore(&sandbox->pool, copy->heap);
    return sandbox;
}

void sandbox_copy_free(SandboxCopy *copy)
{
    if (!copy)
        return;
    release(copy->sandbox);
    free(copy->heap);
    free(copy);
}

lua_State *sandbox_state(const Sandbox *sandbox)
{
    return sandbox->lua;
}

void sandbox_set_sim_version(Sandbox *sandbox, int32_t sim_version)
{
    sandbox->sim_version = sim_version;
}

void sandbox_set_owner(Sandbox *sandbox, void *owner)
{
    sandbox->owner = owner;
}

void *sandbox_owner(lua_State *lua)
{
    return sandbox_of(lua)->owner;
}

static int describe_object(lua_State *lua)
{
    if (!luaL_callmeta(lua, 1, "__tostring"))
        lua_pushnil(lua);
    return 1;
}

// Replaces the error value on top of `lua`, which `origin` raised, by the message.
static void describe_error(lua_State *lua, lua_State *origin)
{
    if (!lua_isstring(lua, -1)) {
        const char *type = luaL_typename(lua, -1);
        lua_pushcfunction(lua, describe_object);
        lua_insert(lua, -2);
        if (lua_pcall(lua, 1, 1, 0) != LUA_OK || !lua_isstring(lua, -1)) {
            lua_pop(lua, 1);
            lua_pushfstring(lua, "error was called with a %s value", type);
        }
    }
    Error error;
    error_with_location(origin, lua_tostring(lua, -1), &error);
    lua_pop(lua, 1);
    lua_pushstring(lua, error.message);
}

static int handle_error(lua_State *lua)
{
    if (!sandbox_of(lua)->passed)
        describe_error(lua, lua);
    return 1;
}

static void report(lua_State *lua, Error *error)
{
    if (sandbox_of(lua)->passed)
        *error = *limits_error(lua);
    else
        error_set(error, ERROR_INPUT, "%s",
                  lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "a script failed");
}

bool sandbox_call(lua_State *lua, int argument_count, int result_count, Error *error)
{
    Sandbox *sandbox = sandbox_of(lua);
    int handler = lua_gettop(lua) - argument_count;
    bool has_succeeded = false;
    if (!sandbox->passed) {
        lua_State *outer = sandbox->running;
        luaL_checkstack(lua, 1, NULL);
        lua_pushcfunction(lua, handle_error);
        lua_insert(lua, handler);
        sandbox->running = lua;
        has_succeeded = lua_pcall(lua, argument_count, result_count, handler) == LUA_OK;
        sandbox->running = outer;
        lua_remove(lua, handler);
    }
    if (has_succeeded && !sandbox->passed)
        return true;
    report(lua, error);
    lua_settop(lua, handler - 1);
    limits_watch(lua);
    return false;
}

int sandbox_run_thread(lua_State *lua, lua_State *thread, int argument_count, int *result_count)
{
    Sandbox *sandbox = sandbox_of(lua);
    lua_State *outer = sandbox->running;
    sandbox->budget_left -= RESUME_COST;
    sandbox->running = thread;
    int status = lua_resume(thread, lua, argument_count, result_count);
    sandbox->running = outer;
    limits_watch(lua);
    return status;
}

SandboxResumed sandbox_resume(lua_State *lua, lua_State *thread, int argument_count,
                              int *result_count, Error *error)
{
    Sandbox *sandbox = sandbox_of(lua);
    if (sandbox->passed) {
        lua_pop(thread, argument_count);
    } else {
        int status = sandbox_run_thread(lua, thread, argument_count, result_count);
        if (status <= LUA_YIELD && !sandbox->passed)
            return status == LUA_YIELD ? SANDBOX_YIELDED : SANDBOX_RETURNED;
    }
    *result_count = 0;
    if (sandbox->passed) {
        report(thread, error);
        return SANDBOX_FAILED;
    }
    // Describing the error may run its __tostring, which the limits must cover.
    lua_State *outer = sandbox->running;
    luaL_checkstack(lua, 3, NULL);
    lua_xmove(thread, lua, 1);
    sandbox->running = lua;
    describe_error(lua, thread);
    sandbox->running = outer;
    report(lua, error);
    lua_pop(lua, 1);
    return SANDBOX_FAILED;
}
