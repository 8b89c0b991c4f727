#include "common/base/delegate.h"

DelegateHandle multicast_add(Multicast *multicast, AnyFunction function, void *object)
{
    array_push(&multicast->entries, (Listener){++multicast->newest, function, object});
    return multicast->newest;
}

static void remove_at(Multicast *multicast, size_t index)
{
    Listener *entry = &multicast->entries.items[index];
    memmove(entry, entry + 1, (--multicast->entries.count - index) * sizeof *entry);
}

bool multicast_remove(Multicast *multicast, DelegateHandle handle)
{
    for (size_t i = 0; i < multicast->entries.count; i++) {
        if (multicast->entries.items[i].handle == handle) {
            remove_at(multicast, i);
            return true;
        }
    }
    return false;
}

void multicast_remove_all(Multicast *multicast, const void *object)
{
    for (size_t i = multicast->entries.count; i-- > 0;)
        if (multicast->entries.items[i].object == object)
            remove_at(multicast, i);
}
