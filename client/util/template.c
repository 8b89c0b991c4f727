#include "client/util/template.h"

#include <assert.h>

static const Slot *find_slot(const Slot *slots, const char *name, size_t length)
{
    for (; slots->name; slots++)
        if (strlen(slots->name) == length && memcmp(slots->name, name, length) == 0)
            return slots;
    return NULL;
}

void template_fill(Bytes *out, const char *text, const Slot *slots)
{
    for (const char *opening; (opening = strstr(text, "{{"));) {
        const char *name = opening + 2;
        size_t length = strcspn(name, "}");
        const Slot *slot = find_slot(slots, name, length);
        assert(slot);
        bytes_append(out, text, (size_t)(opening - text));
        bytes_append(out, slot->content->items, slot->content->count);
        text = name + length + 2;
    }
    bytes_append_text(out, text);
}
