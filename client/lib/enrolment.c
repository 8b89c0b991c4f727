#include "client/lib/enrolment.h"

#include "common/base/text.h"

void enrolment_free(Enrolment *enrolment)
{
    free(enrolment->consent);
    free(enrolment->instructions);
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

static bool on_study(Enrolment *enrolment, const Message *message, Error *error)
{
    StudyBrief brief = {0};
    if (!message_read(message, &MESSAGE_STUDY, &brief, error))
        return false;
    // A study never changes, and its texts may be on show.
    if (!enrolment->consent) {
        keep_text(&enrolment->consent, brief.consent);
        keep_text(&enrolment->instructions, brief.instructions);
    }
    brief.consent = brief.instructions = (Span){0};
    enrolment->brief = brief;
    return true;
}

bool enrolment_on_message(Enrolment *enrolment, const Message *message, Error *error)
{
    if (message_is(message, &MESSAGE_STUDY))
        return on_study(enrolment, message, error);
    if (message_is(message, &MESSAGE_PLACE)) {
        enrolment->is_known = enrolment->consent != NULL;
        return message_read(message, &MESSAGE_PLACE, &enrolment->place, error);
    }
    Probe probe = {enrolment->probes_answered};
    if (message_is(message, &MESSAGE_PROBE) &&
        !message_read(message, &MESSAGE_PROBE, &probe, error))
        return false;
    enrolment->probes_answered = probe.number;
    return true;
}
