// `simtraced --self-test`: whether this very program gives the golden hashes on this machine.
#pragma once

#include "common/base/error.h"

// Returns a line that says so, or NULL with an error that shows the first difference.
const char *self_test_run(Error *error);
