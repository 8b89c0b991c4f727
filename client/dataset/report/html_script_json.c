#include "client/dataset/report/html_script_json.h"

static int append_escaped(const char *text, size_t size, void *out)
{
    const char *end = text + size;
    for (const char *found; (found = memchr(text, '<', (size_t)(end - text))); text = found + 1) {
        bytes_append(out, text, (size_t)(found - text));
        bytes_append_text(out, "\\u003c");
    }
    bytes_append(out, text, (size_t)(end - text));
    return 0;
}

void html_script_json_put(Bytes *out, const json_t *value, size_t flags)
{
    json_dump_callback(value, append_escaped, out, JSON_COMPACT | flags);
}
