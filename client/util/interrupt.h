// Lets a long job clean up after Ctrl-C, SIGTERM or SIGHUP. A second Ctrl-C ends the program at
// once.
#pragma once

#include "common/base/error.h"

// From now on those signals only make interrupt_check fail. A write past the file size limit, or
// to a closed pipe, fails in the ordinary way too.
void interrupt_catch(void);

bool interrupt_check(Error *error);

// The same as a callback, which SQLite takes: 1 once one has come.
int interrupt_is_pending(void *unused);
