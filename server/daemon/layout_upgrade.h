// The part of the migration to format 2 that SQL cannot do, because it decodes scenes.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"

// Gives each episode that has no layout its own, in one transaction.
bool layout_upgrade_store(sqlite3 *database, Error *error);
