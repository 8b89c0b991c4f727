// Allocation. Every size is bounded where it enters the program, so running out of memory is
// fatal: these functions never return NULL, but say so and exit. Release with free().
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h> // MIN and MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// The struct that holds `pointer` as its `member`.
#define CONTAINER_OF(pointer, Type, member) \
    ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

#define CACHE_LINE_BYTES 64

// Asks the processor for memory that will be read soon.
static inline void memory_prefetch(const void *start, size_t size)
{
#pragma GCC unroll 16
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
    __builtin_prefetch((const char *)start + size - 1);
    // GCC otherwise finds that a function which only prefetches does nothing, and drops its calls.
    __asm__ volatile("");
}

// For a struct whose members before this one are those that every frame uses.
#define PREFETCH_UP_TO(pointer, member) \
    memory_prefetch(pointer, offsetof(__typeof__(*(pointer)), member))

// Returns zeroed memory.
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *memory_copy(const void *source, size_t size);

// Says that memory has run out, and exits with status 1.
_Noreturn void memory_exhausted(void);

// For an allocation that failed inside another library, so that it is not taken for damaged input.
// It returns only if there has been a reserve.
void memory_note_shortage(void);

// For a library whose host can raise an exception. From the first call on, it keeps a reserve of
// address space. A failed allocation is tried again with that, so that the work in hand can end.
// Returns whether one has failed since the last call.
bool memory_renew_reserve(void);
