#include "client/dataset/report/validity.h"

#include "common/base/text.h"

// Apart, so that warnings cannot crowd out an error.
#define ERRORS_LISTED_MAX 40
#define WARNINGS_LISTED_MAX 10

static RuleCount *count_for(Validity *validity, const Fault *fault)
{
    array_for_each (count, &validity->rules)
        if (count->severity == fault->severity && text_equal(count->rule, fault->rule))
            return count;
    array_push(&validity->rules, (RuleCount){fault->rule, fault->severity});
    return &validity->rules.items[validity->rules.count - 1];
}

static void describe_first_error(Validity *validity, const Finding *finding)
{
    char description[ERROR_MESSAGE_MAX];
    finding_describe(finding, description, sizeof description);
    const char *repair = finding->fault.repair;
    TEXT_FORMAT(validity->first_error, "%s%s%s", description, repair ? ". Repair it with: " : "",
                repair ? repair : "");
}

static void add_findings(Validity *validity, const Findings *findings, const char *episode_id)
{
    if (validity->errors == 0 && findings->errors > 0)
        describe_first_error(validity, findings_first_error(findings));
    validity->errors += findings->errors;
    validity->warnings += findings->warnings;
    array_for_each (finding, &findings->listed) {
        count_for(validity, &finding->fault)->faults += 1 + finding->more;
        bool is_error = finding->fault.severity == SEVERITY_ERROR;
        if (is_error && validity->first_errors.count < ERRORS_LISTED_MAX)
            array_push(&validity->first_errors, finding_json(finding, episode_id));
        if (!is_error && validity->first_warnings.count < WARNINGS_LISTED_MAX)
            array_push(&validity->first_warnings, finding_json(finding, episode_id));
    }
}

void validity_add_source(Validity *validity, const Findings *findings)
{
    add_findings(validity, findings, NULL);
}

void validity_add_episode(Validity *validity, const LoadedEpisode *loaded, bool is_left_out)
{
    validity->episodes++;
    validity->invalid_episodes += loaded->findings.errors > 0;
    validity->episodes_left_out += is_left_out;
    add_findings(validity, &loaded->findings, loaded->name);
}

static json_t *rules_json(const Validity *validity)
{
    json_t *rules = json_array();
    array_for_each (count, &validity->rules)
        json_array_append_new(rules,
                              json_pack("{ss ss sI}", "rule", count->rule, "severity",
                                        count->severity == SEVERITY_ERROR ? "error" : "warning",
                                        "count", (json_int_t)count->faults));
    return rules;
}

static json_t *findings_json(const Validity *validity)
{
    json_t *findings = json_array();
    array_for_each (finding, &validity->first_errors)
        json_array_append(findings, *finding);
    array_for_each (finding, &validity->first_warnings)
        json_array_append(findings, *finding);
    return findings;
}

json_t *validity_json(const Validity *validity, bool with_findings)
{
    return json_pack("{sI sI sI sI sI so so}", "episodes", (json_int_t)validity->episodes,
                     "invalid_episodes", (json_int_t)validity->invalid_episodes,
                     "episodes_left_out", (json_int_t)validity->episodes_left_out, "errors",
                     (json_int_t)validity->errors, "warnings", (json_int_t)validity->warnings,
                     "rules", rules_json(validity), "findings",
                     with_findings ? findings_json(validity) : json_array());
}

void validity_free(Validity *validity)
{
    array_for_each (finding, &validity->first_errors)
        json_decref(*finding);
    array_for_each (finding, &validity->first_warnings)
        json_decref(*finding);
    array_free(&validity->first_errors);
    array_free(&validity->first_warnings);
    array_free(&validity->rules);
}
