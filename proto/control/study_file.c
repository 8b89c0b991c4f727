#include "proto/control/study_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/config/config_parser.h"
#include "proto/control/completion_url.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

#define RETRIES_MAX 100
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static const ConfigRule RULES[] = {
    {"name"},
    {"scenario"},
    {"set", .may_repeat = true},
    {"seeds"},
    {"practice_rounds"},
    {"practice_seeds"},
    {"order"},
    {"retries"},
    {"instructions"},
    {"consent"},
    {"capture"},
    {"size"},
    {"tag"},
    {"capture_every"},
    {"fov"},
    {"completion_url"},
    {"decline_text"},
    {"time_limit"},
    {"platform_id"},
    {0},
};

// Seeds

static bool has_seed(const Seeds *seeds, int64_t seed)
{
    array_for_each (each, seeds)
        if (*each == seed)
            return true;
    return false;
}

// A leading zero is refused, because 1,000 would be two seeds.
static bool take_seed(const char **text, int64_t *seed)
{
    if (!isdigit((unsigned char)**text) || (**text == '0' && isdigit((unsigned char)(*text)[1])))
        return false;
    errno = 0;
    *seed = strtoll(*text, (char **)text, 10);
    return errno == 0;
}

static bool take_dash(const char **text)
{
    static const char *const DASHES[] = {"-", "–", "..", "to "};
    const char *next = *text + strspn(*text, " ");
    for (size_t i = 0; i < COUNT_OF(DASHES); i++) {
        if (strncmp(next, DASHES[i], strlen(DASHES[i])) == 0) {
            next += strlen(DASHES[i]);
            *text = next + strspn(next, " ");
            return true;
        }
    }
    return false;
}

static bool add_seeds(Seeds *seeds, int64_t first, int64_t last, Error *error)
{
    if (last < first)
        return error_input(error, "the range %" PRId64 "-%" PRId64 " runs backwards", first, last);
    if (last - first >= STUDY_SEEDS_MAX - (int64_t)seeds->count)
        return error_input(error, "a study has at most %d seeds", STUDY_SEEDS_MAX);
    for (int64_t step = 0; step <= last - first; step++) {
        if (has_seed(seeds, first + step))
            return error_input(error, "seed %" PRId64 " is there twice", first + step);
        array_push(seeds, first + step);
    }
    return true;
}

static bool read_seeds(const ConfigEntry *entry, Seeds *seeds, Error *error)
{
    static const char SEPARATORS[] = " ,;\n[]";
    for (const char *text = entry->value; *(text += strspn(text, SEPARATORS));) {
        const char *item = text;
        int64_t first = 0;
        bool ok = take_seed(&text, &first);
        int64_t last = first;
        if (!ok || (take_dash(&text) && !take_seed(&text, &last)) || !strchr(SEPARATORS, *text))
            return error_input(error,
                               "%s takes whole numbers from 0 and ranges, such as 3, 7, 100-109, "
                               "not '%.*s'",
                               entry->key, (int)strcspn(item, SEPARATORS), item);
        if (!add_seeds(seeds, first, last, error))
            return false;
    }
    return true;
}

static bool resolve_practice(const ConfigParser *file, Study *study, Error *error)
{
    const ConfigEntry *rounds = config_parser_find(file, "practice_rounds"),
                      *seeds = config_parser_find(file, "practice_seeds");
    int64_t count = (int64_t)study->practice_seeds.count, next = 0;
    if (rounds && !config_entry_integer(rounds, 0, STUDY_SEEDS_MAX, &count, error))
        return config_parser_add_location(file, rounds, error);
    if (seeds && count != (int64_t)study->practice_seeds.count) {
        error_set(error, ERROR_INPUT, "practice_seeds has %zu, but practice_rounds is %" PRId64,
                  study->practice_seeds.count, count);
        return config_parser_add_location(file, seeds, error);
    }
    array_for_each (seed, &study->practice_seeds) {
        if (has_seed(&study->seeds, *seed)) {
            error_set(error, ERROR_INPUT,
                      "seed %" PRId64 " is also a real round's, which practice would give away",
                      *seed);
            return config_parser_add_location(file, seeds, error);
        }
    }
    for (; (int64_t)study->practice_seeds.count < count; next++)
        if (!has_seed(&study->seeds, next))
            array_push(&study->practice_seeds, next);
    return true;
}

// The other settings

static bool is_study_name(const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= STUDY_NAME_MAX && strspn(name, NAME_CHARACTERS) == length &&
           name[0] != '-';
}

static bool read_long_text(const ConfigEntry *entry, char **text, Error *error)
{
    if (entry->was_cut)
        return error_input(error, "a # would cut this text short. Put the text in quotes");
    if (strlen(entry->value) > STUDY_TEXT_MAX_BYTES)
        return error_input(error, "%s has more than %d bytes", entry->key, STUDY_TEXT_MAX_BYTES);
    *text = text_duplicate(entry->value);
    return true;
}

static bool read_parameter(const ConfigEntry *entry, StudyDraft *draft, Error *error)
{
    const char *assignment = entry->value;
    size_t length = strcspn(assignment, " =");
    const char *sign = assignment + length + strspn(assignment + length, " ");
    if (length == 0 || *sign != '=' || strchr(sign + 1, '='))
        return error_input(error, "set takes one KEY=VALUE, such as vary=1, not '%s'", assignment);
    if (draft->set_count < PARAMS_MAX) {
        TEXT_FORMAT(draft->sets[draft->set_count].key, "%.*s", (int)length, assignment);
        draft->sets[draft->set_count++].line = entry->line;
    }
    return params_set(draft->study.setup.params, assignment, error);
}

static bool read_count(const ConfigEntry *entry, int min, int max, int32_t *count, Error *error)
{
    int64_t value = 0;
    bool ok = config_entry_integer(entry, min, max, &value, error);
    *count = (int32_t)value;
    return ok;
}

// Returns 0 for a word that is no unit.
static int seconds_in_unit(const char *unit)
{
    static const struct {
        const char *names[6];
        int seconds;
    } UNITS[] = {
        {{"s", "sec", "secs", "second", "seconds"}, 1},
        {{"m", "min", "mins", "minute", "minutes"}, 60},
        {{"h", "hr", "hrs", "hour", "hours"}, 3600},
        {{"d", "day", "days"}, 86400},
    };
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        for (const char *const *name = UNITS[i].names; *name; name++)
            if (strcasecmp(unit, *name) == 0)
                return UNITS[i].seconds;
    return 0;
}

// A bare number could be minutes for the study, or seconds for a round.
static bool read_time_limit(const char *value, int32_t *limit_s, Error *error)
{
    char digits[16];
    size_t length = strspn(value, "0123456789.");
    int unit_s = seconds_in_unit(value + length + strspn(value + length, " "));
    double count = 0;
    if (!unit_s || !TEXT_FORMAT(digits, "%.*s", (int)length, value) ||
        !text_to_double(digits, &count))
        return error_input(error,
                           "time_limit is for the whole study, and takes a number and a unit, such "
                           "as 20 min or 1.5 h, not '%s'. A round's limit is its scenario's, as "
                           "in: set = seconds=30",
                           value);
    if (count * unit_s < 1 || count * unit_s > STUDY_TIME_LIMIT_MAX_H * 3600)
        return error_input(error, "time_limit must be from 1 s to %d h", STUDY_TIME_LIMIT_MAX_H);
    *limit_s = (int32_t)(count * unit_s + 0.5);
    return true;
}

static bool read_platform_id_key(const ConfigEntry *entry, Study *study, Error *error)
{
    bool is_flag = config_entry_flag(entry, &(bool){0}, error);
    return (!is_flag && !entry->value[strspn(entry->value, NAME_CHARACTERS ".")] &&
            TEXT_COPY(study->platform_id_key, entry->value)) ||
           error_input(error,
                       "platform_id takes the key that the platform adds to a link, such as "
                       "PROLIFIC_PID or workerId, not '%s'. Leave the line out to keep no id",
                       entry->value);
}

static bool read_entry(const ConfigEntry *entry, StudyDraft *draft, Error *error)
{
    Study *study = &draft->study;
    EpisodeSetup *setup = &study->setup;
    const char *key = entry->key, *value = entry->value;
    if (!*value && !text_equal(key, "instructions") && !text_equal(key, "practice_seeds"))
        return error_input(error, "%s has no value", key);
    if (text_equal(key, "name"))
        return (is_study_name(value) && TEXT_COPY(study->name, value)) ||
               error_input(error, "a name has up to %d letters, digits, - and _, unlike '%s'",
                           STUDY_NAME_MAX, value);
    if (text_equal(key, "scenario")) {
        draft->scenario_line = entry->line;
        return user_text_copy(draft->scenario.text, PATH_MAX, value, key, error);
    }
    if (text_equal(key, "set"))
        return read_parameter(entry, draft, error);
    if (text_equal(key, "seeds"))
        return read_seeds(entry, &study->seeds, error);
    if (text_equal(key, "practice_seeds"))
        return read_seeds(entry, &study->practice_seeds, error);
    if (text_equal(key, "order")) {
        int order = 0;
        bool ok = config_entry_choice(entry, (const char *const[]){"fixed", "shuffled", NULL},
                                      &order, error);
        study->shuffled = order == 1;
        return ok;
    }
    if (text_equal(key, "retries"))
        return read_count(entry, 0, RETRIES_MAX, &study->retries, error);
    if (text_equal(key, "instructions"))
        return read_long_text(entry, &study->instructions, error);
    if (text_equal(key, "consent"))
        return read_long_text(entry, &study->consent, error);
    if (text_equal(key, "decline_text"))
        return read_long_text(entry, &study->decline_text, error);
    if (text_equal(key, "completion_url"))
        return completion_url_check(value, error) && TEXT_COPY(study->completion_url, value);
    if (text_equal(key, "platform_id"))
        return read_platform_id_key(entry, study, error);
    if (text_equal(key, "time_limit"))
        return read_time_limit(value, &study->time_limit_s, error);
    if (text_equal(key, "tag"))
        return user_text_copy(setup->tag, TAG_SIZE, value, key, error);
    if (text_equal(key, "fov"))
        return camera_parse_fov(value, key, &study->camera, error);
    if (text_equal(key, "capture_every"))
        return read_count(entry, 1, CAPTURE_EVERY_MAX, &setup->capture.every, error);
    if (text_equal(key, "size") && !capture_size_parse(value, &setup->capture, error))
        return error_input(error, "%s", error->message + strlen("--"));
    return true;
}

static bool resolve_capture(const ConfigParser *file, CaptureSettings *capture, Error *error)
{
    const ConfigEntry *entry = config_parser_find(file, "capture");
    bool has_images = true;
    if (entry && !config_entry_flag(entry, &has_images, error))
        return config_parser_add_location(file, entry, error);
    if (has_images) {
        *capture = capture_settings_or(*capture, CAPTURE_DEFAULTS);
    } else if (capture->width || capture->every) {
        error_set(error, ERROR_INPUT, "capture = no cannot go with size or capture_every");
        return config_parser_add_location(file, entry, error);
    }
    return true;
}

static bool check_placeholders(const ConfigParser *file, const Study *study, Error *error)
{
    if (study->platform_id_key[0] || !strstr(study->completion_url, COMPLETION_URL_PLATFORM_ID))
        return true;
    error_set(error, ERROR_INPUT,
              COMPLETION_URL_PLATFORM_ID " needs a line such as: platform_id = PROLIFIC_PID");
    return config_parser_add_location(file, config_parser_find(file, "completion_url"), error);
}

static bool resolve_name(const char *path, Study *study, Error *error)
{
    const char *slash = strrchr(path, '/'), *file_name = slash ? slash + 1 : path;
    if (!study->name[0])
        TEXT_FORMAT(study->name, "%.*s", (int)strcspn(file_name, "."), file_name);
    return is_study_name(study->name) ||
           error_input(error, "%s cannot give the study its name. Add a line such as: name = pilot",
                       path);
}

bool study_file_parse(const char *path, Span text, StudyDraft *draft, Error *error)
{
    *draft = (StudyDraft){.study.camera = CAMERA_DEFAULT};
    Study *study = &draft->study;
    ConfigParser file;
    bool ok = config_parser_parse(&file, path, text, RULES, error);
    array_for_each (entry, &file.entries)
        ok = ok &&
             (read_entry(entry, draft, error) || config_parser_add_location(&file, entry, error));
    ok = ok &&
         (study->seeds.count > 0 ||
          error_input(error, "%s has no seeds. Add a line such as: seeds = 100-109", path)) &&
         (study->consent ||
          error_input(error, "%s has no consent text. Add it as: consent = \"\"\" ... \"\"\"",
                      path)) &&
         resolve_practice(&file, study, error) && check_placeholders(&file, study, error) &&
         resolve_capture(&file, &study->setup.capture, error) && resolve_name(path, study, error) &&
         params_normalize(study->setup.params, "", error);
    config_parser_free(&file);
    if (!study->instructions)
        study->instructions = text_duplicate("");
    if (!study->decline_text)
        study->decline_text = text_duplicate("");
    return ok;
}

bool study_file_read(const char *path, StudyDraft *draft, Error *error)
{
    *draft = (StudyDraft){0};
    Bytes text = {0};
    bool ok = (file_read(path, CONFIG_PARSER_MAX_BYTES, &text) ||
               error_input(error, "cannot read the study file %s: %s", path, strerror(errno))) &&
              study_file_parse(path, bytes_span(&text), draft, error);
    array_free(&text);
    return ok;
}
