#include "client/cli/training.h"

#include <inttypes.h>

#include "client/cli/selection.h"
#include "client/dataset/export/roster_json.h"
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
                 .flag = &options->include_input_replay},
                WHERE_OPTION(flags->choice),
                {"--skip-invalid", NULL, "leave invalid episodes out, and do not fail",
                 .flag = &options->skip_invalid},
            },
    };
    return flags->table;
}

TrainingOptions training_options(const TrainingFlags *flags)
{
    TrainingOptions options = flags->options;
    options.rule = (SplitRule)flags->rule;
    return options;
}

void training_log_faults(const Roster *roster)
{
    int64_t count = 0;
    array_for_each (entry, &roster->entries)
        if (entry->detail && count++ < FAULTS_LISTED_MAX)
            log_line("%s", entry->detail);
    if (count > FAULTS_LISTED_MAX)
        log_line("and %" PRId64 " more", count - FAULTS_LISTED_MAX);
}

bool training_print_json(Call *call, const Roster *roster, json_t *summary)
{
    json_object_set_new(summary, "left_out", roster_json_left_out_counts(roster));
    return call_print_json(call, summary);
}

void training_print_splits(const Roster *roster, const json_t *counts, const char *unit)
{
    for (Split split = 0; split < SPLIT_COUNT; split++) {
        int64_t episodes = roster->split_counts[split];
        int64_t count = json_integer_value(json_object_get(counts, SPLIT_NAMES[split]));
        printf("  %-11s %" PRId64 " episode%s, %" PRId64 " %s%s\n", SPLIT_NAMES[split], episodes,
               text_plural(episodes), count, unit, text_plural(count));
    }
    int64_t left_out = (int64_t)(roster->entries.count - roster->used.count);
    if (left_out > 0)
        printf("Left out %" PRId64 " episode%s: %s. See " LEFT_OUT_FILE "\n", left_out,
               text_plural(left_out), roster_tally(roster).text);
}
