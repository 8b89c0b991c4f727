#include "client/cli/training.h"

#include <inttypes.h>

#include "client/cli/selection.h"
#include "client/dataset/export/export_plan_json.h"
#include "common/base/log.h"
#include "common/base/text.h"

#define FAULTS_LISTED_MAX 100

const Option *training_table(TrainingFlags *flags)
{
    TrainingOptions *options = &flags->options;
    *flags = (TrainingFlags){
        .options.split_seed = SPLIT_SEED_DEFAULT,
        .rule = SPLIT_RULE_STABLE,
        .table =
            {
                {"--split", "RULE", "stable (the default: a seed keeps its split) or rank",
                 .choice = &flags->rule, .choices = SPLIT_RULE_NAMES},
                {"--split-seed", "N", "another N gives another division (default 20260731)",
                 .integer = &options->split_seed, .min = INT64_MIN, .max = INT64_MAX},
                {"--include-input-replay", NULL, "use replays too, which repeat their parents",
                 .flag = &options->filter.include_input_replay},
                {"--include-copied", NULL, "use the frames that branches copy from their parents",
                 .flag = &options->filter.include_copied},
                {"--include-filled", NULL,
                 "use the actions that the server filled in for late input",
                 .flag = &options->filter.include_filled},
                {"--include-uncounted", NULL,
                 "use a study's practice, interrupted and retried attempts",
                 .flag = &options->filter.include_uncounted},
                {"--include-script-errors", NULL, "use episodes in which a script failed",
                 .flag = &options->filter.include_script_errors},
                WHERE_OPTION(flags->choice),
                {"--skip-invalid", NULL, "leave invalid episodes out, and do not fail",
                 .flag = &options->skip_invalid},
            },
    };
    return flags->table;
}

static void log_faults(const ExportPlan *plan)
{
    int64_t count = 0;
    array_for_each (entry, &plan->entries)
        if (entry->detail && count++ < FAULTS_LISTED_MAX)
            log_line("%s", entry->detail);
    if (count > FAULTS_LISTED_MAX)
        log_line("and %" PRId64 " more", count - FAULTS_LISTED_MAX);
}

static void print_splits(const ExportPlan *plan, const json_t *counts, const char *unit)
{
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        int64_t episodes = plan->split_counts[split];
        int64_t count = training_count(counts, SPLIT_NAMES[split]);
        printf("  %-11s %" PRId64 " episode%s, %" PRId64 " %s%s\n", SPLIT_NAMES[split], episodes,
               text_plural(episodes), count, unit, text_plural(count));
    }
    int64_t left_out = (int64_t)(plan->entries.count - plan->used.count);
    if (left_out > 0)
        printf("Left out %" PRId64 " episode%s: %s. See " LEFT_OUT_FILE "\n", left_out,
               text_plural(left_out), export_plan_count(plan).text);
    int64_t filled = 0;
    array_for_each (entry, &plan->used)
        filled += (*entry)->filled_left_out;
    if (filled > 0)
        printf("Left out each %s with one of %" PRId64
               " filled action%s. --include-filled keeps them\n",
               unit, filled, text_plural(filled));
}

static void print_summary(Command *call, const TrainingExport *export, const ExportPlan *plan,
                          json_t *dataset)
{
    json_object_set_new(dataset, "left_out", plan_json_left_out_counts(plan));
    if (command_print_json(call, json_incref(dataset)))
        return;
    export->print_totals(dataset, call->arguments.items[1]);
    print_splits(plan, json_object_get(json_object_get(dataset, "split"), export->counts_key),
                 export->unit);
}

static bool export_source(Command *call, const TrainingExport *export, const Source *source,
                          const TrainingOptions *options, Error *error)
{
    Output output;
    if (!output_open_folder(&output, call->arguments.items[1], export->command, error))
        return false;
    ExportPlan plan = {0};
    json_t *dataset = export->write(&plan, source, options, export->format, &output, error);
    bool ok = output_finish(&output, dataset != NULL, error);
    log_faults(&plan);
    if (ok)
        print_summary(call, export, &plan, dataset);
    json_decref(dataset);
    export_plan_free(&plan);
    return ok;
}

bool training_run(Command *call, const TrainingFlags *flags, const TrainingExport *export,
                  Error *error)
{
    TrainingOptions options = flags->options;
    options.rule = (SplitRule)flags->rule;
    Source source;
    bool ok = source_open(&source, call->arguments.items[0], flags->choice, error) &&
              export_source(call, export, &source, &options, error);
    source_close(&source);
    return ok;
}
