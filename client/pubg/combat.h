// The aggregate's `combat`. Its figures are exact, so every attack id and distance is kept: in a
// private temporary database, which spills to disk and keeps the memory bounded.
#pragma once

#include <jansson.h>
#include <sqlite3.h>
#include <stdint.h>

#include "common/base/error.h"

typedef enum CombatKind {
    COMBAT_ATTACK,
    COMBAT_DAMAGE,
    COMBAT_KNOCK,
    COMBAT_KILL,
    COMBAT_KIND_COUNT,
} CombatKind;

typedef struct Combat {
    int64_t events[COMBAT_KIND_COUNT], distance_count;
    long double total_damage, total_distance;
    sqlite3 *database;
    sqlite3_stmt *add_mention, *add_distance;
} Combat;

// Close it even if this fails.
bool combat_open(Combat *combat, Error *error);
void combat_close(Combat *combat);

// Passes over events of other types.
bool combat_add(Combat *combat, const char *type, const json_t *event, Error *error);

json_t *combat_json(const Combat *combat, Error *error);
