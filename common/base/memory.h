// Allocation. Every size is bounded where it enters the program, so running out of memory is
// treated as a crash: these functions abort and never return NULL. Release with free().
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h> // MIN and MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// The struct that holds `pointer` as its `member`.
#define CONTAINER_OF(pointer, Type, member) \
    ((Type *)(void *)((char *)(pointer)-offsetof(Type, member)))

// Returns zeroed memory.
__attribute__((returns_nonnull)) void *memory_new(size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *memory_resize(void *memory, size_t count, size_t item_size);
__attribute__((returns_nonnull)) void *memory_copy(const void *source, size_t size);
