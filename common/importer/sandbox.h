// What the kernel enforces on the importer: a limit on memory, and a seccomp filter that leaves it
// only its standard input and error. It needs no privilege and no namespace.
#pragma once

#include "common/base/error.h"

bool importer_sandbox_enter(Error *error);
