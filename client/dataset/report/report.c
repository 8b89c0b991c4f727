#include "client/dataset/report/report.h"

#include <jansson.h>
#include <sodium.h>

#include "build_info.h"
#include "client/dataset/report/clips.h"
#include "client/dataset/report/html_script_json.h"
#include "client/dataset/report/page/charts.js.h"
#include "client/dataset/report/page/episodes.js.h"
#include "client/dataset/report/page/main.js.h"
#include "client/dataset/report/page/paths.js.h"
#include "client/dataset/report/page/report.css.h"
#include "client/dataset/report/page/report.html.h"
#include "client/dataset/report/page/scenarios.js.h"
#include "client/dataset/report/page/sections.js.h"
#include "client/dataset/report/page/telemetry.js.h"
#include "client/dataset/report/viewer_files.h"
#include "client/util/json_safe.h"
#include "client/util/json_text.h"
#include "client/util/template.h"
#include "common/base/array.h"

// The page
//
// Puts the files of page/ and the data together as one HTML file. Its script builds what is seen.

static const char *const SCRIPTS[] = {
    EMBEDDED_CHARTS_JS,   EMBEDDED_EPISODES_JS,  EMBEDDED_PATHS_JS, EMBEDDED_SCENARIOS_JS,
    EMBEDDED_SECTIONS_JS, EMBEDDED_TELEMETRY_JS, EMBEDDED_MAIN_JS,
};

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

// The list of episodes is never in memory, so the page is filled in two parts, around its slot.
#define EPISODES_SLOT "{{episodes}}"

// `page_data` is what only the page has: the `maps` and the viewer's `clips`.
static void page_put(Bytes *head, Bytes *tail, const json_t *summary, const json_t *page_data)
{
    Bytes style = {0}, script = {0}, summary_text = {0}, page_data_text = {0};
    viewer_files_append(&style, &script);
    bytes_append_text(&style, EMBEDDED_REPORT_CSS);
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++)
        bytes_append_text(&script, SCRIPTS[i]);
    Bytes style_hash = policy_hash_of(&style), script_hash = policy_hash_of(&script);
    html_script_json_put(&summary_text, summary, 0);
    html_script_json_put(&page_data_text, page_data, HTML_SCRIPT_JSON_SHORT_NUMBERS);

    const Slot slots[] = {
        {"style", &style},
        {"style_hash", &style_hash},
        {"script", &script},
        {"script_hash", &script_hash},
        {"summary", &summary_text},
        {"exhibits", &page_data_text},
        {0},
    };
    char *html = text_duplicate(EMBEDDED_REPORT_HTML), *list_slot = strstr(html, EPISODES_SLOT);
    *list_slot = '\0';
    template_fill(head, html, slots);
    template_fill(tail, list_slot + strlen(EPISODES_SLOT), slots);
    free(html);
    for (const Slot *slot = slots; slot->name; slot++)
        free(slot->content->items);
}

// The files

#define SUMMARY_SCHEMA_VERSION 2

static bool write_page_file(const Bytes *head, const EpisodeList *episodes, const Bytes *tail,
                            const Output *output, Error *error)
{
    FILE *file = fopen(path_join(output->draft.text, REPORT_PAGE).text, "we");
    if (!file)
        return output_failed(output, error);
    bool ok =
        (fwrite(head->items, head->count, 1, file) == 1 && episode_list_copy(episodes, file) &&
         fwrite(tail->items, tail->count, 1, file) == 1) ||
        output_failed(output, error);
    bool closed = fclose(file) == 0;
    return ok && (closed || output_failed(output, error));
}

static bool write_page(const Source *source, const ReportOptions *options,
                       const ReportTotals *totals, const json_t *summary, const Output *output,
                       Error *error)
{
    json_t *page_data = path_sample_json(&totals->paths), *clips = json_array();
    json_object_set_new(page_data, "clips", clips);
    Bytes head = {0}, tail = {0};
    bool ok = clips_make(source, &totals->sampler, options->anonymous, clips, error);
    if (ok)
        page_put(&head, &tail, summary, page_data);
    ok = ok && write_page_file(&head, &totals->episodes, &tail, output, error);
    array_free(&head);
    array_free(&tail);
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
