#include "client/dataset/read/findings.h"

#include <stdarg.h>

#include "common/base/error.h"
#include "common/base/text.h"

// Names come from outside, and go on to terminals and into JSON.
static char *printable_copy(const char *text)
{
    char *copy = text ? text_duplicate(text) : NULL;
    if (copy)
        text_make_printable(copy);
    return copy;
}

// Counts faults. Returns false if their rule already has as many listed as it may.
static bool count_faults(Findings *findings, Fault fault, int64_t count)
{
    *(fault.severity == SEVERITY_ERROR ? &findings->errors : &findings->warnings) += count;
    int alike = 0;
    array_for_each (finding, &findings->listed) {
        alike += finding->fault.severity == fault.severity &&
                 text_equal(finding->fault.rule, fault.rule);
        if (alike == FINDINGS_PER_RULE) {
            finding->more += count;
            return false;
        }
    }
    return true;
}

void findings_add(Findings *findings, Fault fault, const char *format, ...)
{
    if (!count_faults(findings, fault, 1))
        return;
    char message[ERROR_MESSAGE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fault.file = printable_copy(fault.file);
    fault.repair = printable_copy(fault.repair);
    array_push(&findings->listed, (Finding){fault, printable_copy(message)});
}

void findings_append(Findings *findings, const Findings *later)
{
    array_for_each (finding, &later->listed) {
        findings_add(findings, finding->fault, "%s", finding->message);
        count_faults(findings, finding->fault, finding->more);
    }
}

void findings_free(Findings *findings)
{
    array_for_each (finding, &findings->listed) {
        free((void *)finding->fault.file);
        free((void *)finding->fault.repair);
        free(finding->message);
    }
    free(findings->listed.items);
    *findings = (Findings){0};
}

const Finding *findings_first_error(const Findings *findings)
{
    array_for_each (finding, &findings->listed)
        if (finding->fault.severity == SEVERITY_ERROR)
            return finding;
    return NULL;
}

void finding_describe(const Finding *finding, char *buffer, size_t size)
{
    const Fault *fault = &finding->fault;
    char line[16] = "", frame[32] = "", more[48] = "";
    if (fault->line > 0)
        TEXT_FORMAT(line, ":%d", fault->line);
    if (fault->frame != NO_FRAME)
        TEXT_FORMAT(frame, "frame %d: ", fault->frame);
    if (finding->more > 0)
        TEXT_FORMAT(more, " (and %lld more like it)", (long long)finding->more);
    text_format(buffer, size, "%s%s: %s%s%s", fault->file, line, frame, finding->message, more);
}

json_t *finding_json(const Finding *finding, const char *episode_id)
{
    const Fault *fault = &finding->fault;
    char *name = printable_copy(episode_id);
    json_t *object = json_pack(
        "{ss ss ss? so ss so ss sI ss?}", "severity",
        fault->severity == SEVERITY_ERROR ? "error" : "warning", "rule", fault->rule, "episode_id",
        name, "frame", fault->frame == NO_FRAME ? json_null() : json_integer(fault->frame), "file",
        fault->file, "line", fault->line > 0 ? json_integer(fault->line) : json_null(), "message",
        finding->message, "more", (json_int_t)finding->more, "mend", fault->repair);
    free(name);
    return object;
}
