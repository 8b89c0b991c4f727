// The one episode that a command works on, named by its first two arguments: SOURCE EPISODE.
#pragma once

#include "client/cli/call.h"
#include "client/dataset/read/source.h"

typedef struct Subject {
    Source source;
    Reading reading;
} Subject;

// Fails unless the episode passes check_rows. The subject starts zeroed. Close it in any case.
bool subject_open(Subject *subject, const Call *call, Error *error);
void subject_close(Subject *subject);
