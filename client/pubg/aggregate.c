#include "client/pubg/aggregate.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/pubg/combat.h"
#include "client/pubg/events.h"
#include "client/pubg/time_span.h"
#include "client/pubg/word_counts.h"
#include "client/util/progress.h"
#include "common/base/text.h"

#define TEAM_SIZE_MAX 1000
#define BYTES_PER_MB 1000000

// Every key that this file or combat.c looks up in an event.
static const char *const KEYS[] = {
    "_T",       "_D",     "mapName",  "teamSize",         "weapon",           "itemId",
    "attackId", "damage", "distance", "finishDamageInfo", "killerDamageInfo", "dBNODamageInfo",
    NULL,
};

typedef struct AggregateCounts {
    GzipReader *gzip;
    Progress progress;
    Redactor *redactor;
    int64_t events, unreadable_events, position_samples, phase_changes;
    TimeSpan times;
    WordCounts types, weapons;
    Combat combat;
    json_t *map_name, *team_size;
} AggregateCounts;

bool match_origin_is_identifier(const char *text)
{
    return redactor_is_word(text) && text[0] != '-';
}

bool telemetry_origin_check(const MatchOrigin *origin, Error *error)
{
    if (!match_origin_is_identifier(origin->platform))
        return error_input(error, "--platform takes a name such as steam, kakao, psn or xbox");
    return !origin->match_id || match_origin_is_identifier(origin->match_id) ||
           error_input(error,
                       "--match-id takes up to %d letters, digits and hyphens. In the telemetry, "
                       "it is what follows the last dot of MatchId",
                       REDACTOR_WORD_MAX);
}

// Events

// "" if the key is missing or is no string.
static const char *text_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (!json_is_string(value))
        return "";
    // Cut at a zero byte, it would pass for another word.
    const char *text = json_string_value(value);
    return strlen(text) == json_string_length(value) ? text : REDACTOR_WITHHELD;
}

static bool is_given(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value && !json_is_null(value);
}

// Such a field reads as missing, which must not pass unnoticed.
static bool has_wrong_number(const json_t *event)
{
    static const char *const NUMBERS[] = {"damage", "distance", "teamSize"};
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        if (is_given(event, NUMBERS[i]) && !json_is_number(json_object_get(event, NUMBERS[i])))
            return true;
    return false;
}

static void add_match_start(AggregateCounts *counts, const json_t *event)
{
    if (text_at(event, "mapName")[0]) {
        json_decref(counts->map_name);
        counts->map_name = json_string(text_at(event, "mapName"));
    }
    const json_t *team_size = json_object_get(event, "teamSize");
    double size = json_number_value(team_size);
    if (json_is_number(team_size) && size >= 0 && size <= TEAM_SIZE_MAX && size == floor(size)) {
        json_decref(counts->team_size);
        counts->team_size = json_integer((json_int_t)size);
    }
}

static void see_piece(void *context, const char *key, json_t *piece)
{
    AggregateCounts *counts = context;
    redactor_learn_within(counts->redactor, key, piece);
    if (counts->progress.total > 0)
        progress_update(&counts->progress, counts->gzip->bytes_read / BYTES_PER_MB, 0);
}

static bool take_event(void *context, const json_t *event, Error *error)
{
    AggregateCounts *counts = context;
    const char *type = text_at(event, "_T");
    const char *weapon = text_at(json_object_get(event, "weapon"), "itemId");
    counts->events++;
    counts->position_samples += text_equal(type, "LogPlayerPosition");
    counts->phase_changes += text_equal(type, "LogPhaseChange");
    bool has_time = time_span_add(&counts->times, text_at(event, "_D"));
    counts->unreadable_events += (!has_time && is_given(event, "_D")) || has_wrong_number(event);
    word_counts_add(&counts->types, type[0] ? type : "unknown");
    if (text_equal(type, "LogPlayerAttack") && weapon[0])
        word_counts_add(&counts->weapons, weapon);
    if (text_equal(type, "LogMatchStart"))
        add_match_start(counts, event);
    return combat_add(&counts->combat, type, event, error);
}

// The document

static json_t *hash_json(const char *text)
{
    return text ? json_string(sha256_of((Span){(const uint8_t *)text, strlen(text)}).text)
                : json_null();
}

static json_t *match_json(const AggregateCounts *counts, const MatchOrigin *origin)
{
    const char *map = counts->map_name ? json_string_value(counts->map_name) : "";
    return json_pack("{ss so ss sO? sI so so}", "platform", origin->platform, "match_id_sha256",
                     hash_json(origin->match_id), "map_name",
                     !map[0] || redactor_allows(counts->redactor, map) ? map : REDACTOR_WITHHELD,
                     "team_size", counts->team_size, "event_count", (json_int_t)counts->events,
                     "first_event_utc", moment_json(counts->times.first), "last_event_utc",
                     moment_json(counts->times.last));
}

static json_t *provenance_json(const AggregateCounts *counts, const MatchOrigin *origin,
                               time_t retrieved)
{
    return json_pack("{ss so so so sI sb sb}", "raw_sha256",
                     sha256_finish(&counts->gzip->digest).text, "match_id_sha256",
                     hash_json(origin->match_id), "source_url_sha256", hash_json(origin->url),
                     "retrieved_utc", moment_json((Moment){true, retrieved}),
                     "events_with_unreadable_fields", (json_int_t)counts->unreadable_events,
                     "raw_data_publishable", false, "contains_player_identifiers", false);
}

static json_t *document_json(const AggregateCounts *counts, const MatchOrigin *origin,
                             time_t retrieved, Error *error)
{
    json_t *combat = combat_json(&counts->combat, error);
    if (!combat)
        return NULL;
    return json_pack(
        "{si ss so so so so sI sI so}", "schema_version", AGGREGATE_SCHEMA_VERSION, "dataset",
        AGGREGATE_DATASET, "match", match_json(counts, origin), "event_type_counts",
        word_counts_json(&counts->types, counts->redactor), "combat", combat, "weapons",
        word_counts_json(&counts->weapons, counts->redactor), "position_samples",
        (json_int_t)counts->position_samples, "phase_changes", (json_int_t)counts->phase_changes,
        "provenance", provenance_json(counts, origin, retrieved));
}

static json_t *aggregate_of(int descriptor, const struct stat *status, const MatchOrigin *origin,
                            Error *error)
{
    AggregateCounts counts = {gzip_reader_new(descriptor),
                              progress_start(status->st_size / BYTES_PER_MB, "MB"), redactor_new()};
    redactor_learn(counts.redactor, origin->match_id);
    if (origin->player_name)
        redactor_learn(counts.redactor, origin->player_name);
    const EventReader reader = {&counts, KEYS, see_piece, take_event};
    bool ok = combat_open(&counts.combat, error) && events_read(counts.gzip, &reader, error);
    json_t *aggregate = ok ? document_json(&counts, origin, status->st_mtime, error) : NULL;

    progress_erase(&counts.progress);
    json_decref(counts.map_name);
    json_decref(counts.team_size);
    combat_close(&counts.combat);
    word_counts_free(&counts.types);
    word_counts_free(&counts.weapons);
    free(counts.redactor);
    gzip_reader_free(counts.gzip);
    return aggregate;
}

json_t *aggregate_of_file(const char *path, const char *shown, const MatchOrigin *origin,
                          Error *error)
{
    json_t *aggregate = NULL;
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && fstat(descriptor, &status) == 0)
        aggregate = aggregate_of(descriptor, &status, origin, error);
    else
        error_set(error, ERROR_INPUT, "cannot be read: %s", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    if (!aggregate && error->kind == ERROR_INPUT)
        error_set(error, ERROR_INPUT, "%.300s: %s", shown, error->message);
    return aggregate;
}
