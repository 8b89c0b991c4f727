// What the study commands share.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/model/rows.h"

// Checks that the store has a study of that name. With no name, it takes the store's only one, or
// leaves `study` empty if there are several and `may_be_all`.
bool study_choose(sqlite3 *database, const char *name, bool may_be_all, char study[NAME_SIZE],
                  Error *error);
