#include "client/dataset/report/report.h"

#include <jansson.h>
#include <sodium.h>

#include "build_info.h"
#include "client/dataset/report/anonymise.h"
#include "client/dataset/report/page/charts.js.h"
#include "client/dataset/report/page/main.js.h"
#include "client/dataset/report/page/paths.js.h"
#include "client/dataset/report/page/report.css.h"
#include "client/dataset/report/page/report.html.h"
#include "client/dataset/report/page/sections.js.h"
#include "client/dataset/report/page/telemetry.js.h"
#include "client/dataset/report/viewer.h"
#include "client/dataset/report/viewer_files.h"
#include "client/util/interrupt.h"
#include "client/util/json_safe.h"
#include "client/util/json_text.h"
#include "client/util/parallel.h"
#include "client/util/template.h"
#include "common/base/array.h"

// The page
//
// Puts the files of page/ and the data together as one HTML file. Its script builds what is seen.

static const char *const SCRIPTS[] = {
    EMBEDDED_CHARTS_JS,    EMBEDDED_PATHS_JS, EMBEDDED_SECTIONS_JS,
    EMBEDDED_TELEMETRY_JS, EMBEDDED_MAIN_JS,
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

// `page_data` is what only the page has: the `maps` and the viewer's `clips`.
static void page_put(Bytes *out, const json_t *summary, const json_t *page_data)
{
    Bytes style = {0}, script = {0}, summary_text = {0}, page_data_text = {0};
    viewer_files_append(&style, &script);
    bytes_append_text(&style, EMBEDDED_REPORT_CSS);
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++)
        bytes_append_text(&script, SCRIPTS[i]);
    Bytes style_hash = policy_hash_of(&style), script_hash = policy_hash_of(&script);
    json_dump_callback(summary, append_escaped, &summary_text, JSON_COMPACT);
    json_dump_callback(page_data, append_escaped, &page_data_text,
                       JSON_COMPACT | JSON_REAL_PRECISION(7));

    const Slot slots[] = {
        {"style", &style},
        {"style_hash", &style_hash},
        {"script", &script},
        {"script_hash", &script_hash},
        {"summary", &summary_text},
        {"exhibits", &page_data_text},
        {0},
    };
    template_fill(out, EMBEDDED_REPORT_HTML, slots);
    for (const Slot *slot = slots; slot->name; slot++)
        free(slot->content->items);
}

// The files

#define SUMMARY_SCHEMA_VERSION 1

// Of pictures, as they are in the page.
#define CLIP_BYTES_MAX 2000000
#define ALL_CLIPS_BYTES_MAX 12000000

typedef struct Clipping {
    const Source *source;
    const Sampler *sampler;
    bool anonymous;
    json_t *clips;
} Clipping;

// The worker holds the clip. An episode that was deleted since the first pass has none.
static bool make_clip(void *context, void *worker, size_t index, Error *error)
{
    const Clipping *clipping = context;
    const char *name = clipping->sampler->candidates.items[index].name;
    size_t max_bytes =
        MIN(CLIP_BYTES_MAX, ALL_CLIPS_BYTES_MAX / clipping->sampler->candidates.count);
    LoadedEpisode loaded = {0};
    if (source_read(clipping->source, name, &loaded)) {
        if (clipping->anonymous)
            anonymise_episode(&loaded.episode.row);
        *(json_t **)worker = viewer_data_json(&loaded, max_bytes, clipping->anonymous);
    }
    loaded_episode_free(&loaded);
    return interrupt_check(error);
}

static void drop_clip(void *worker)
{
    json_decref(*(json_t **)worker);
    *(json_t **)worker = NULL;
}

static bool take_clip(void *context, void *worker, size_t index, Error *error)
{
    (void)index, (void)error;
    Clipping *clipping = context;
    if (*(json_t **)worker)
        json_array_append(clipping->clips, *(json_t **)worker);
    drop_clip(worker);
    return true;
}

static bool write_page(const Source *source, const ReportOptions *options,
                       const ReportTotals *totals, const json_t *summary, const Output *output,
                       Error *error)
{
    Clipping clipping = {source, &totals->sampler, options->anonymous, json_array()};
    json_t *page_data = json_pack("{sO sO so}", "maps", totals->paths.maps, "match_maps",
                                  totals->paths.match_maps, "clips", clipping.clips);
    size_t count = totals->sampler.candidates.count;
    Progress progress = progress_start((int64_t)count, "episodes for the viewer");
    bool ok = parallel_run(
        &(Parallel){count, &clipping, sizeof(json_t *), make_clip, take_clip, drop_clip, &progress},
        error);

    Bytes page = {0};
    if (ok)
        page_put(&page, summary, page_data);
    ok = ok && output_write(output, REPORT_PAGE, bytes_span(&page), error);
    array_free(&page);
    json_decref(page_data);
    return ok;
}

static json_t *source_json(const Source *source, const ReportOptions *options)
{
    static const char *const KIND_NAMES[] = {[SOURCE_STORE] = "store",
                                             [SOURCE_FOLDERS] = "folders",
                                             [SOURCE_BUNDLE] = "bundle",
                                             [SOURCE_UNION] = "bundles"};
    bool is_named = !options->anonymous;
    return json_pack("{ss so so sb sb}", "kind", KIND_NAMES[source->kind], "path",
                     value_text(is_named ? source->path : NULL), "where",
                     value_text(is_named ? options->where : NULL), "filtered",
                     options->where != NULL, "anonymous", options->anonymous);
}

static json_t *summary_json(const Source *source, const ReportOptions *options,
                            const ReportTotals *totals)
{
    json_t *summary = json_pack("{si ss so so}", "schema_version", SUMMARY_SCHEMA_VERSION,
                                "made_by", "simtrace " BUILD_VERSION " (" BUILD_REVISION ")",
                                "source", source_json(source, options), "validity",
                                validity_json(&totals->validity, !options->anonymous));
    json_object_update(summary, totals->sections);
    if (options->telemetry)
        json_object_set(summary, "telemetry", options->telemetry);
    json_object_set_new(
        summary, "hashes",
        json_pack("{ss ss}", "file", HASH_LIST_FILE, "sha256", totals->combined_hash.text));
    return summary;
}

static bool write_summary(const json_t *summary, const Output *output, Error *error)
{
    Bytes text = {0};
    json_text_document(&text, summary);
    bool ok = output_write(output, REPORT_SUMMARY, bytes_span(&text), error);
    array_free(&text);
    return ok;
}

bool report_write(const Source *source, const ReportOptions *options, const Output *output,
                  Report *report, Error *error)
{
    ReportTotals totals;
    bool ok = report_totals_run(&totals, source, options, output, error);
    const Validity *validity = &totals.validity;
    *report = (Report){ok ? summary_json(source, options, &totals) : NULL, validity->episodes,
                       validity->errors, validity->warnings};
    TEXT_COPY(report->first_error, validity->first_error);
    ok = ok && write_summary(report->summary, output, error) &&
         write_page(source, options, &totals, report->summary, output, error);
    report_totals_free(&totals);
    return ok;
}
