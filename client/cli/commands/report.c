#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/cli/selection.h"
#include "client/dataset/report/report.h"
#include "client/pubg/aggregate_file.h"
#include "client/util/json_safe.h"

static const Usage USAGE = {
    "simtrace report",
    "SOURCE OUT",
    "Checks the episodes, and writes their figures and a viewer as OUT/index.html, which works\n"
    "offline, with summary.json and hashes.tsv. If the data has errors, the report shows them and\n"
    "the exit status is 1.",
    "simtrace report runs report --where \"mode = 'bot'\"",
    2,
    2,
};

static bool print_result(Command *call, const Report *report, const char *out, Error *error)
{
    Path page = path_join(out, REPORT_PAGE);
    json_t *document = json_pack("{so}", "page", value_text(page.text));
    json_object_update(document, report->summary);
    if (!command_print_json(call, document))
        printf("Reported on %" PRId64 " episode%s, with %" PRId64 " error%s and %" PRId64
               " warning%s: %s\n",
               report->episodes, text_plural(report->episodes), report->errors,
               text_plural(report->errors), report->warnings, text_plural(report->warnings),
               page.text);
    return report->errors == 0 ||
           error_failed(error, "the data has errors. The first is %s", report->first_error);
}

static bool report_on(Command *call, const Source *source, const ReportOptions *options,
                      Error *error)
{
    const char *out = call->arguments.items[1];
    Output output;
    if (!output_open_folder(&output, out, "report", error))
        return false;
    Report report;
    bool written = report_write(source, options, &output, &report, error);
    bool ok = output_finish(&output, written, error) && print_result(call, &report, out, error);
    json_decref(report.summary);
    return ok;
}

bool cli_report(Command *call, Error *error)
{
    EpisodeFilter filter = {0};
    ReportOptions options = {.sample = SAMPLE_BY_SCENARIOS};
    const char *aggregate_path = NULL;
    const Option own[] = {
        WHERE_OPTION(filter),
        {"--sample", "N", "episodes in the viewer (default: 6, or one of each scenario)",
         .integer = &options.sample, .max = SAMPLE_MAX},
        {"--telemetry", "FILE", "show a PUBG match's aggregate beside the shots",
         .text = &aggregate_path},
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;
    if (aggregate_path && !(options.telemetry = aggregate_file_figures(aggregate_path, error)))
        return false;
    options.where = filter.where;
    Source source;
    bool ok = source_open(&source, call->arguments.items[0], filter, error) &&
              (source.is_whole || source_check_not_empty(&source, error)) &&
              report_on(call, &source, &options, error);
    source_close(&source);
    json_decref(options.telemetry);
    return ok;
}
