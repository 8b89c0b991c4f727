// Typed callbacks. A listener is a function with its object, and receives a pointer to one event
// struct. A zeroed delegate has no listener.
//
//     DECLARE_MULTICAST_DELEGATE(ShotDelegate, shot_delegate, const Shot)
//
//     DelegateHandle handle = shot_delegate_add(&world->on_shot, record_shot, recording);
//     shot_delegate_broadcast(&world->on_shot, &shot);
#pragma once

#include <stdbool.h>

#include "common/base/array.h"

// At most one listener: bind, unbind, is_bound, and execute, which returns whether one ran.
#define DECLARE_DELEGATE(Name, prefix, Event)                                               \
    typedef void (*Name##Listener)(void *object, Event *event);                             \
    typedef struct Name {                                                                   \
        Name##Listener function;                                                            \
        void *object;                                                                       \
    } Name;                                                                                 \
    static inline void prefix##_bind(Name *delegate, Name##Listener function, void *object) \
    {                                                                                       \
        *delegate = (Name){function, object};                                               \
    }                                                                                       \
    static inline void prefix##_unbind(Name *delegate)                                      \
    {                                                                                       \
        *delegate = (Name){0};                                                              \
    }                                                                                       \
    static inline bool prefix##_is_bound(const Name *delegate)                              \
    {                                                                                       \
        return delegate->function != NULL;                                                  \
    }                                                                                       \
    static inline bool prefix##_execute(const Name *delegate, Event *event)                 \
    {                                                                                       \
        if (!delegate->function)                                                            \
            return false;                                                                   \
        delegate->function(delegate->object, event);                                        \
        return true;                                                                        \
    }

// Any number of listeners, called in the order added: add, remove, remove_all (of one object),
// broadcast and free. A listener may add, remove and broadcast. One that is removed is not called
// again, and one that is added first hears the next broadcast.
#define DECLARE_MULTICAST_DELEGATE(Name, prefix, Event)                                \
    typedef void (*Name##Listener)(void *object, Event *event);                        \
    typedef struct Name {                                                              \
        Multicast listeners;                                                           \
    } Name;                                                                            \
    static inline DelegateHandle prefix##_add(Name *delegate, Name##Listener function, \
                                              void *object)                            \
    {                                                                                  \
        return multicast_add(&delegate->listeners, (AnyFunction)function, object);     \
    }                                                                                  \
    static inline bool prefix##_remove(Name *delegate, DelegateHandle handle)          \
    {                                                                                  \
        return multicast_remove(&delegate->listeners, handle);                         \
    }                                                                                  \
    static inline void prefix##_remove_all(Name *delegate, const void *object)         \
    {                                                                                  \
        multicast_remove_all(&delegate->listeners, object);                            \
    }                                                                                  \
    static inline void prefix##_broadcast(Name *delegate, Event *event)                \
    {                                                                                  \
        MulticastCursor cursor = {.last = delegate->listeners.newest};                 \
        while (multicast_next(&delegate->listeners, &cursor))                          \
            ((Name##Listener)cursor.listener.function)(cursor.listener.object, event); \
    }                                                                                  \
    static inline void prefix##_free(Name *delegate)                                   \
    {                                                                                  \
        array_free(&delegate->listeners.entries);                                      \
    }

// Never 0, and never used twice by one delegate.
typedef uint64_t DelegateHandle;

// The rest serves the macros.
typedef void (*AnyFunction)(void);

typedef struct Listener {
    DelegateHandle handle;
    AnyFunction function;
    void *object;
} Listener;

typedef struct Multicast {
    Array(Listener) entries; // in the order of their handles
    DelegateHandle newest;
} Multicast;

typedef struct MulticastCursor {
    DelegateHandle last;
    size_t index;
    Listener listener;
} MulticastCursor;

DelegateHandle multicast_add(Multicast *multicast, AnyFunction function, void *object);
bool multicast_remove(Multicast *multicast, DelegateHandle handle);
void multicast_remove_all(Multicast *multicast, const void *object);

static inline bool multicast_next(const Multicast *multicast, MulticastCursor *cursor)
{
    // Removals may have shifted the entries down since the last call, so go by handle.
    const Listener *entries = multicast->entries.items;
    size_t index = MIN(cursor->index, multicast->entries.count);
    while (index > 0 && entries[index - 1].handle > cursor->listener.handle)
        index--;
    if (index == multicast->entries.count || entries[index].handle > cursor->last)
        return false;
    cursor->listener = entries[index];
    cursor->index = index + 1;
    return true;
}
