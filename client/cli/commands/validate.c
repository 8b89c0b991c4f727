#include "client/cli/commands/commands.h"
#include "client/cli/selection.h"
#include "client/dataset/check/check.h"
#include "client/dataset/check/unverified.h"
#include "client/dataset/read/finding_location.h"
#include "client/util/parallel.h"
#include "common/base/text.h"

static const Usage USAGE = {
    "simtrace validate",
    "SOURCE [EPISODES]",
    "Checks every row and decodes every image. In a store it also checks the pixel hashes and the\n"
    "database. SOURCE is a store, a bundle, an episode folder or a folder of either.\n"
    "It changes nothing.",
    "simtrace validate runs",
    1,
    SIZE_MAX,
};

// Findings are printed as they come, so that memory does not grow with their number.
typedef struct Validation {
    Command *call;
    Source source;
    Progress progress;
    int64_t valid, frames, images, errors, warnings;
    int64_t repairable;                          // episodes with a finding that recapture repairs
    int64_t unverified[UNVERIFIED_REASON_COUNT]; // episodes
} Validation;

static void print_json(Command *call, const Finding *finding, const char *episode_id)
{
    json_t *object = finding_json(finding, episode_id);
    fputs(call->has_printed ? ",\n    " : "{\n  \"findings\": [\n    ", stdout);
    call->has_printed = true;
    json_dumpf(object, stdout, 0);
    json_decref(object);
}

// Findings in a row that have the same repair command name it once, at their end.
static void print_text(const Finding *finding, const Finding *next)
{
    char description[PATH_MAX];
    finding_describe(finding, description, sizeof description);
    printf("  %s: %s [%s]\n", finding->fault.severity == SEVERITY_ERROR ? "error" : "warning",
           description, finding->fault.rule);
    const char *repair = finding->fault.repair, *next_repair = next ? next->fault.repair : NULL;
    if (repair && !(next_repair && text_equal(repair, next_repair)))
        printf("    mend with: %s\n", repair);
}

// `episode_id` is NULL for the source as a whole.
static void report(Validation *validation, const Findings *findings, const char *episode_id)
{
    validation->errors += findings->errors;
    validation->warnings += findings->warnings;
    size_t count = findings->listed.count;
    if (count > 0)
        progress_erase(&validation->progress);
    if (count > 0 && !validation->call->json)
        puts(episode_id ? episode_id : validation->source.path);
    bool is_repairable = false;
    for (size_t i = 0; i < count; i++) {
        const Finding *finding = &findings->listed.items[i];
        is_repairable |=
            finding->fault.repair && strstr(finding->fault.repair, "simtrace recapture ");
        if (validation->call->json)
            print_json(validation->call, finding, episode_id);
        else
            print_text(finding, i + 1 < count ? finding + 1 : NULL);
    }
    validation->repairable += is_repairable;
}

static bool check(void *context, void *loaded, size_t index, Error *error)
{
    (void)error;
    const Source *source = &((Validation *)context)->source;
    check_episode(source, source->names.items[index], loaded);
    return true;
}

static void count_unverified(Validation *validation, LoadedEpisode *loaded)
{
    for (size_t i = 0; loaded->was_read && i < UNVERIFIED_REASON_COUNT; i++) {
        const UnverifiedReason *reason = &UNVERIFIED_REASONS[i];
        if (!reason->applies(loaded))
            continue;
        validation->unverified[i]++;
        if (!reason->is_warning)
            continue;
        FindingLocation location;
        Fault fault = finding_location_of_row(&location, loaded, reason->name);
        fault.severity = SEVERITY_WARNING;
        fault.repair = NULL;
        findings_add(&loaded->findings, fault, "not verified: %s", reason->message);
    }
}

static bool take(void *context, void *worker, size_t index, Error *error)
{
    (void)index, (void)error;
    Validation *validation = context;
    LoadedEpisode *loaded = worker;
    text_make_printable(loaded->name);
    count_unverified(validation, loaded);
    report(validation, &loaded->findings, loaded->name);
    validation->valid += loaded->findings.errors == 0;
    if (!loaded->was_read)
        return true;
    validation->frames += loaded->counts.frames;
    validation->images += loaded->folder.text[0] ? loaded->counts.images : 0;
    return true;
}

static void print_unverified_json(const Validation *validation)
{
    json_t *list = json_array();
    for (size_t i = 0; i < UNVERIFIED_REASON_COUNT; i++)
        if (validation->unverified[i] > 0)
            json_array_append_new(list,
                                  json_pack("{ss sI ss}", "reason", UNVERIFIED_REASONS[i].name,
                                            "episodes", (json_int_t)validation->unverified[i],
                                            "message", UNVERIFIED_REASONS[i].message));
    json_dumpf(list, stdout, 0);
    json_decref(list);
}

static void print_unverified_text(const Validation *validation)
{
    for (size_t i = 0; i < UNVERIFIED_REASON_COUNT; i++)
        if (validation->unverified[i] > 0)
            printf("Not verified in %lld episode%s: %s [%s]\n",
                   (long long)validation->unverified[i], text_plural(validation->unverified[i]),
                   UNVERIFIED_REASONS[i].message, UNVERIFIED_REASONS[i].name);
}

static void print_summary(const Validation *validation)
{
    const Validation *v = validation;
    long long count = (long long)v->source.names.count;
    if (v->call->json) {
        printf("%s,\n  \"episodes\": %lld,\n  \"valid\": %lld,\n  \"invalid\": %lld,\n"
               "  \"frames\": %lld,\n  \"images\": %lld,\n  \"errors\": %lld,\n  \"warnings\": "
               "%lld,\n  \"unverified\": ",
               v->call->has_printed ? "\n  ]" : "{\n  \"findings\": []", count, (long long)v->valid,
               count - v->valid, (long long)v->frames, (long long)v->images, (long long)v->errors,
               (long long)v->warnings);
        print_unverified_json(v);
        puts("\n}");
        v->call->has_printed = true;
        return;
    }
    printf("%lld of %lld episode%s valid (%lld frame%s, %lld image pair%s): %lld error%s, %lld "
           "warning%s\n",
           (long long)v->valid, count, text_plural(count), (long long)v->frames,
           text_plural(v->frames), (long long)v->images, text_plural(v->images),
           (long long)v->errors, text_plural(v->errors), (long long)v->warnings,
           text_plural(v->warnings));
    print_unverified_text(v);
    if (v->repairable > 1)
        printf("To repair the images of all %lld at once: simtrace recapture %s\n",
               (long long)v->repairable, v->source.path);
}

static bool validate(Validation *validation, Error *error)
{
    size_t count = validation->source.names.count;
    validation->progress = progress_start((int64_t)count, "episodes");
    if (!parallel_run(&(Parallel){count, validation, sizeof(LoadedEpisode), check, take,
                                  loaded_episode_cleanup, &validation->progress},
                      error))
        return false;
    Findings findings = {0};
    check_source(&validation->source, &findings);
    report(validation, &findings, NULL);
    findings_free(&findings);
    print_summary(validation);
    return true;
}

bool cli_validate(Command *call, Error *error)
{
    bool strict = false;
    const Option own[] = {{"--strict", NULL, "fail on a warning too", .flag = &strict}, {0}};
    Selection selection;
    EpisodeFilter filter;
    if (!command_parse(call, &USAGE, OPTION_TABLES(selection_table(&selection), own), error) ||
        !selection_filter(&selection, call, 1, &filter, error))
        return false;
    Validation validation = {call};
    bool ok = source_open(&validation.source, call->arguments.items[0], filter, error) &&
              (validation.source.is_whole || source_check_not_empty(&validation.source, error)) &&
              validate(&validation, error);
    source_close(&validation.source);
    return ok && (validation.errors + (strict ? validation.warnings : 0) == 0 ||
                  error_failed(error, "%s is not valid", call->arguments.items[0]));
}
