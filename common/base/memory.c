#include "common/base/memory.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// It is never touched, so it takes no physical memory.
#define RESERVE_BYTES (64 * 1024 * 1024)

static _Atomic(void *) reserve;
static atomic_bool keeps_reserve, has_run_short;

void memory_exhausted(void)
{
#ifdef __wasm__
    abort(); // the page has no standard error, and reports a trap
#else
    fputs("simtrace: out of memory. Free some, or raise the limit on this process\n", stderr);
    _Exit(EXIT_FAILURE);
#endif
}

void memory_note_shortage(void)
{
    if (!keeps_reserve)
        memory_exhausted();
    has_run_short = true;
    free(atomic_exchange(&reserve, NULL));
}

bool memory_renew_reserve(void)
{
    keeps_reserve = true;
    if (!reserve)
        free(atomic_exchange(&reserve, malloc(RESERVE_BYTES)));
    return has_run_short && atomic_exchange(&has_run_short, false);
}

static void *required(void *memory)
{
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_new(size_t count, size_t item_size)
{
    void *memory = calloc(MAX(count, 1), item_size);
    if (memory)
        return memory;
    memory_note_shortage();
    return required(calloc(MAX(count, 1), item_size));
}

void *memory_resize(void *memory, size_t count, size_t item_size)
{
    if (count > SIZE_MAX / item_size)
        memory_exhausted();
    size_t size = MAX(count, 1) * item_size;
    void *resized = realloc(memory, size);
    if (resized)
        return resized;
    memory_note_shortage();
    return required(realloc(memory, size));
}

void *memory_copy(const void *source, size_t size)
{
    void *copy = memory_resize(NULL, size, 1);
    return size ? memcpy(copy, source, size) : copy;
}
