#include "client/pubg/combat.h"

#include "client/pubg/combat.sql.h"
#include "client/util/json_safe.h"
#include "common/base/sha256.h"

static bool scratch_failed(const Combat *combat, Error *error)
{
    return error_failed(error, "cannot keep a temporary file: %s. Set TMPDIR to a folder with room",
                        sqlite3_errmsg(combat->database));
}

static bool prepare(const Combat *combat, const char *sql, sqlite3_stmt **statement, Error *error)
{
    return sqlite3_prepare_v2(combat->database, sql, -1, statement, NULL) == SQLITE_OK ||
           scratch_failed(combat, error);
}

static bool run(const Combat *combat, sqlite3_stmt *statement, Error *error)
{
    sqlite3_step(statement);
    return sqlite3_reset(statement) == SQLITE_OK || scratch_failed(combat, error);
}

bool combat_open(Combat *combat, Error *error)
{
    *combat = (Combat){0};
    if (sqlite3_open("", &combat->database) != SQLITE_OK ||
        sqlite3_exec(combat->database, SQL_COMBAT_CREATE, NULL, NULL, NULL) != SQLITE_OK)
        return scratch_failed(combat, error);
    return prepare(combat, SQL_COMBAT_ADD_MENTION, &combat->add_mention, error) &&
           prepare(combat, SQL_COMBAT_ADD_DISTANCE, &combat->add_distance, error);
}

void combat_close(Combat *combat)
{
    sqlite3_finalize(combat->add_mention);
    sqlite3_finalize(combat->add_distance);
    sqlite3_close(combat->database);
}

// Events

// SQLite takes 7 and 7.0 for one id. Text is hashed, which keeps the rows short.
static bool add_event(Combat *combat, CombatKind kind, const json_t *event, Error *error)
{
    combat->events[kind]++;
    const json_t *id = json_object_get(event, "attackId");
    if (json_is_integer(id)) {
        sqlite3_bind_int64(combat->add_mention, 1, json_integer_value(id));
    } else if (json_is_real(id)) {
        sqlite3_bind_double(combat->add_mention, 1, json_real_value(id));
    } else if (json_is_string(id)) {
        Span text = {(const uint8_t *)json_string_value(id), json_string_length(id)};
        sqlite3_bind_text(combat->add_mention, 1, sha256_of(text).text, -1, SQLITE_TRANSIENT);
    } else {
        return true;
    }
    sqlite3_bind_int(combat->add_mention, 2, (int)kind);
    return run(combat, combat->add_mention, error);
}

// Negative if there is none.
static double distance_in(const json_t *object)
{
    const json_t *distance = json_object_get(object, "distance");
    return json_is_number(distance) ? json_number_value(distance) : -1;
}

static double distance_in_damage_info(const json_t *event)
{
    static const char *const KEYS[] = {"finishDamageInfo", "killerDamageInfo", "dBNODamageInfo"};
    double distance = -1;
    for (size_t i = 0; i < COUNT_OF(KEYS) && distance < 0; i++)
        distance = distance_in(json_object_get(event, KEYS[i]));
    return distance;
}

static bool add_engagement(Combat *combat, CombatKind kind, const json_t *event, double distance,
                           Error *error)
{
    if (!add_event(combat, kind, event, error))
        return false;
    if (distance < 0)
        return true;
    combat->distance_count++;
    combat->total_distance += distance;
    sqlite3_bind_double(combat->add_distance, 1, distance);
    return run(combat, combat->add_distance, error);
}

bool combat_add(Combat *combat, const char *type, const json_t *event, Error *error)
{
    if (text_equal(type, "LogPlayerAttack"))
        return add_event(combat, COMBAT_ATTACK, event, error);
    if (text_equal(type, "LogPlayerMakeGroggy"))
        return add_engagement(combat, COMBAT_KNOCK, event, distance_in(event), error);
    if (text_equal(type, "LogPlayerKill"))
        return add_engagement(combat, COMBAT_KILL, event, distance_in(event), error);
    if (text_equal(type, "LogPlayerKillV2"))
        return add_engagement(combat, COMBAT_KILL, event, distance_in_damage_info(event), error);
    if (!text_equal(type, "LogPlayerTakeDamage"))
        return true;
    combat->total_damage += fmax(0, json_number_value(json_object_get(event, "damage")));
    return add_event(combat, COMBAT_DAMAGE, event, error);
}

// Figures

static bool put_attack_ids(const Combat *combat, json_t *figures, Error *error)
{
    sqlite3_stmt *query;
    if (!prepare(combat, SQL_COMBAT_COUNT_ATTACK_IDS, &query, error))
        return false;
    bool ok = sqlite3_step(query) == SQLITE_ROW || scratch_failed(combat, error);
    for (int i = 0; ok && i < sqlite3_column_count(query); i++)
        json_object_set_new(figures, sqlite3_column_name(query, i),
                            json_integer(sqlite3_column_int64(query, i)));
    sqlite3_finalize(query);
    return ok;
}

// A percentile lies between the values of two neighbouring ranks. Sees the values in order.
static void interpolate_percentile(double *percentile, double place, int64_t rank, double value)
{
    if ((double)rank <= place)
        *percentile = value;
    else if ((double)rank < place + 1)
        *percentile += (value - *percentile) * (place - floor(place));
}

static bool put_distances(const Combat *combat, json_t *figures, Error *error)
{
    sqlite3_stmt *query;
    if (!prepare(combat, SQL_COMBAT_SORT_DISTANCES, &query, error))
        return false;
    int64_t count = combat->distance_count;
    double p50 = 0, p95 = 0, mean = (double)(combat->total_distance / MAX(count, 1));
    for (int64_t rank = 0; sqlite3_step(query) == SQLITE_ROW; rank++) {
        interpolate_percentile(&p50, 0.5 * (double)(count - 1), rank,
                               sqlite3_column_double(query, 0));
        interpolate_percentile(&p95, 0.95 * (double)(count - 1), rank,
                               sqlite3_column_double(query, 0));
    }
    json_object_set_new(figures, "engagement_distance_raw",
                        json_pack("{sI so sf sf}", "count", (json_int_t)count, "mean",
                                  value_number(mean), "p50", p50, "p95", p95));
    return sqlite3_finalize(query) == SQLITE_OK || scratch_failed(combat, error);
}

json_t *combat_json(const Combat *combat, Error *error)
{
    static const char *const COUNT_KEYS[COMBAT_KIND_COUNT] = {"attacks", "damage_events",
                                                              "knock_events", "kill_events"};
    json_t *figures = json_object();
    for (int kind = 0; kind < COMBAT_KIND_COUNT; kind++)
        json_object_set_new(figures, COUNT_KEYS[kind], json_integer(combat->events[kind]));
    bool ok = put_attack_ids(combat, figures, error);
    json_object_set_new(figures, "total_damage", value_number((double)combat->total_damage));
    if (ok && put_distances(combat, figures, error))
        return figures;
    json_decref(figures);
    return NULL;
}
