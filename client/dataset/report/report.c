#include "client/dataset/report/report.h"

#include "build_info.h"
#include "client/dataset/check/check.h"
#include "client/dataset/export/json_text.h"
#include "client/dataset/report/aggregate.h"
#include "client/dataset/report/anonymise.h"
#include "client/dataset/report/hash_list.h"
#include "client/dataset/report/json_safe.h"
#include "client/dataset/report/page.h"
#include "client/dataset/report/viewer_data.h"
#include "client/util/interrupt.h"
#include "client/util/parallel.h"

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

// The desk holds the clip. An episode that was deleted since the survey has none.
static bool make_clip(void *context, void *worker, size_t index, Error *error)
{
    const Clipping *clipping = context;
    const char *name = clipping->sampler->candidates.items[index].name;
    size_t max_bytes =
        MIN(CLIP_BYTES_MAX, ALL_CLIPS_BYTES_MAX / clipping->sampler->candidates.count);
    LoadedEpisode loaded = {0};
    if (source_read(clipping->source, name, &loaded) && check_rows(&loaded)) {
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
    json_t *exhibits = json_pack("{sO sO so}", "maps", totals->paths.maps, "match_maps",
                                 totals->paths.match_maps, "clips", clipping.clips);
    size_t count = totals->sampler.candidates.count;
    Progress progress = progress_start((int64_t)count, "episodes for the viewer");
    bool ok = parallel_run(
        &(Parallel){count, &clipping, sizeof(json_t *), make_clip, take_clip, drop_clip, &progress},
        error);

    Bytes page = {0};
    if (ok)
        page_put(&page, summary, exhibits);
    ok = ok && output_write(output, REPORT_PAGE, bytes_span(&page), error);
    array_free(&page);
    json_decref(exhibits);
    return ok;
}

static json_t *source_json(const Source *source, const ReportOptions *options)
{
    static const char *const KIND_NAMES[] = {
        [SOURCE_STORE] = "store", [SOURCE_FOLDERS] = "folders", [SOURCE_BUNDLE] = "bundle"};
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
