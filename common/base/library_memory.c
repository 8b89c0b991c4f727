#include "common/base/library_memory.h"

#include <jansson.h>
#include <sqlite3.h>

#include "common/base/memory.h"

static sqlite3_mem_methods sqlite_default;

static void *json_allocate(size_t size)
{
    return memory_resize(NULL, size, 1);
}

static void *sqlite_allocate(int size)
{
    void *memory = sqlite_default.xMalloc(size);
    if (!memory)
        memory_exhausted();
    return memory;
}

static void *sqlite_resize(void *memory, int size)
{
    void *resized = sqlite_default.xRealloc(memory, size);
    if (!resized)
        memory_exhausted();
    return resized;
}

void library_memory_hook_json(void)
{
    json_set_alloc_funcs(json_allocate, free);
}

void library_memory_hook_all(void)
{
    library_memory_hook_json();
    if (sqlite_default.xMalloc ||
        sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_default) != SQLITE_OK)
        return;
    sqlite3_mem_methods methods = sqlite_default;
    methods.xMalloc = sqlite_allocate;
    methods.xRealloc = sqlite_resize;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
}
