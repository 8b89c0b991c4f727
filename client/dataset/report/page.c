#include "client/dataset/report/page.h"

#include <sodium.h>

#include "client/dataset/report/page/charts.js.h"
#include "client/dataset/report/page/elements.js.h"
#include "client/dataset/report/page/main.js.h"
#include "client/dataset/report/page/map.js.h"
#include "client/dataset/report/page/pictures.js.h"
#include "client/dataset/report/page/report.css.h"
#include "client/dataset/report/page/report.html.h"
#include "client/dataset/report/page/sections.js.h"
#include "client/dataset/report/page/telemetry.js.h"
#include "client/dataset/report/page/timeline.js.h"
#include "client/dataset/report/page/viewer.js.h"
#include "client/dataset/report/template.h"

static const char *const SCRIPTS[] = {
    EMBEDDED_ELEMENTS_JS, EMBEDDED_CHARTS_JS,    EMBEDDED_MAP_JS,
    EMBEDDED_PICTURES_JS, EMBEDDED_TIMELINE_JS,  EMBEDDED_VIEWER_JS,
    EMBEDDED_SECTIONS_JS, EMBEDDED_TELEMETRY_JS, EMBEDDED_MAIN_JS,
};

// With no "<" left, no text in the data can end the element that holds it.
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

// How a Content-Security-Policy names the one script, or the one style sheet, that it allows.
static Bytes policy_hash_of(const Bytes *content)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    char text[sodium_base64_ENCODED_LEN(sizeof digest, sodium_base64_VARIANT_ORIGINAL)];
    crypto_hash_sha256(digest, content->items, content->count);
    sodium_bin2base64(text, sizeof text, digest, sizeof digest, sodium_base64_VARIANT_ORIGINAL);
    Bytes hash = {0};
    bytes_format(&hash, "'sha256-%s'", text);
    return hash;
}

void page_put(Bytes *out, const json_t *summary, const json_t *exhibits)
{
    Bytes style = {0}, script = {0}, summary_text = {0}, exhibits_text = {0};
    bytes_append_text(&style, EMBEDDED_REPORT_CSS);
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++)
        bytes_append_text(&script, SCRIPTS[i]);
    Bytes style_hash = policy_hash_of(&style), script_hash = policy_hash_of(&script);
    json_dump_callback(summary, append_escaped, &summary_text, JSON_COMPACT);
    json_dump_callback(exhibits, append_escaped, &exhibits_text,
                       JSON_COMPACT | JSON_REAL_PRECISION(7));

    const Slot slots[] = {
        {"style", &style},
        {"style_hash", &style_hash},
        {"script", &script},
        {"script_hash", &script_hash},
        {"summary", &summary_text},
        {"exhibits", &exhibits_text},
        {0},
    };
    template_fill(out, EMBEDDED_REPORT_HTML, slots);
    for (const Slot *slot = slots; slot->name; slot++)
        free(slot->content->items);
}
