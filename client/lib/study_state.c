#include "client/lib/study_state.h"

#include "common/base/text.h"

void study_state_free(StudyState *study_state)
{
    free(study_state->consent);
    free(study_state->instructions);
    free(study_state->decline_text);
}

static void keep_text(char **kept, Span text)
{
    Bytes copy = {0};
    bytes_append(&copy, text.data, text.size);
    array_push(&copy, '\0');
    free(*kept);
    *kept = (char *)copy.items;
    for (char *line = *kept; line;) {
        char *end = strchr(line, '\n');
        if (end)
            *end = '\0';
        text_make_printable(line);
        if (end)
            *end++ = '\n';
        line = end;
    }
}

static bool on_study(StudyState *study_state, const Message *message, Error *error)
{
    StudyBrief brief = {0};
    if (!message_read(message, &MESSAGE_STUDY, &brief, error))
        return false;
    // A study never changes, and its texts may be on show.
    if (!study_state->consent) {
        keep_text(&study_state->consent, brief.consent);
        keep_text(&study_state->instructions, brief.instructions);
        keep_text(&study_state->decline_text, brief.decline_text);
    }
    brief.consent = brief.instructions = brief.decline_text = (Span){0};
    study_state->has_sent_platform_id = false;
    study_state->brief = brief;
    return true;
}

bool study_state_on_message(StudyState *study_state, const Message *message, Error *error)
{
    if (message_is(message, &MESSAGE_STUDY))
        return on_study(study_state, message, error);
    if (message_is(message, &MESSAGE_PLACE)) {
        study_state->is_known = study_state->consent != NULL;
        return message_read(message, &MESSAGE_PLACE, &study_state->place, error);
    }
    Probe probe = {study_state->probes_answered};
    if (message_is(message, &MESSAGE_PROBE) &&
        !message_read(message, &MESSAGE_PROBE, &probe, error))
        return false;
    study_state->probes_answered = probe.number;
    return true;
}
