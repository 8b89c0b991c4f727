#include "client/cli/subject.h"

#include "client/dataset/check/check.h"

bool subject_open(Subject *subject, const Call *call, Error *error)
{
    const char *const *arguments = call->arguments.items;
    Reading *reading = &subject->reading;
    if (!source_open(&subject->source, arguments[0], (Choice){arguments + 1, 1}, error))
        return false;
    if (subject->source.names.count > 1)
        return error_input(error, "%s has %zu episodes. Give one of them: simtrace show %s %s",
                           arguments[1], subject->source.names.count, arguments[0], arguments[1]);
    source_read(&subject->source, subject->source.names.items[0], reading);
    check_rows(reading);
    return reading_is_valid(reading, reading->was_read ? ERROR_FAILED : ERROR_INPUT, error);
}

void subject_close(Subject *subject)
{
    reading_free(&subject->reading);
    source_close(&subject->source);
}
