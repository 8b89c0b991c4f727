#include "common/asset/clip_names.h"

#include "common/base/spelling.h"
#include "common/base/text.h"

void clip_names_explain_unknown(const Rig *rig, const char *name, char *message, size_t size)
{
    static const char MORE[] = " and 9999 more";
    size_t count = rig->clips.count;
    int *distances = memory_new(count, sizeof *distances);
    for (size_t i = 0; i < count; i++) {
        const char *known = rig->clips.items[i].name;
        distances[i] = strcasestr(known, name) ? 0 : spelling_distance(name, known);
    }
    text_format(message, size, "the mesh has no animation \"%.60s\". It has", name);
    for (size_t listed = 0; listed < count; listed++) {
        size_t closest = 0, length = strlen(message);
        for (size_t i = 1; i < count; i++)
            closest = distances[i] < distances[closest] ? i : closest;
        distances[closest] = INT32_MAX;
        const char *known = rig->clips.items[closest].name;
        if (length + strlen(", ") + strlen(known) + sizeof MORE > size) {
            text_format(message + length, size - length, " and %zu more", count - listed);
            break;
        }
        text_format(message + length, size - length, "%s %s", listed ? "," : "", known);
    }
    free(distances);
}
