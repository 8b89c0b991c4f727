#include "common/config/config_file.h"

#include <errno.h>
#include <libgen.h>

#include "common/base/files.h"
#include "common/base/text.h"

#define STORE_KEY "store"

typedef Array(const Option *) Options;

// "--max-seats" gives "max-seats".
static const char *key_of(const char *name)
{
    return name + strspn(name, "-");
}

static const ConfigEntry *find_line(const ConfigFile *config, const char *option)
{
    return config_parser_find(&config->lines, key_of(option));
}

bool config_file_sets(const ConfigFile *config, const char *option)
{
    return find_line(config, option) != NULL;
}

bool config_file_add_location(const ConfigFile *config, const char *option, Error *error)
{
    const ConfigEntry *line = find_line(config, option);
    return line && config_parser_add_location(&config->lines, line, error);
}

static bool read_lines(ConfigFile *config, const Options *options, Error *error)
{
    Array(ConfigRule) rules = {0};
    array_for_each (option, options)
        array_push(&rules,
                   (ConfigRule){key_of((*option)->name), .may_repeat = (*option)->texts != NULL});
    array_push(&rules, (ConfigRule){0});
    Bytes text = {0};
    bool ok =
        file_read(config->path, CONFIG_PARSER_MAX_BYTES, &text) ||
        error_input(error, "cannot read %s: %s. --config takes a text file of KEY = VALUE lines",
                    config->path, strerror(errno));
    ok = ok &&
         config_parser_parse(&config->lines, config->path, bytes_span(&text), rules.items, error);
    array_free(&text);
    array_free(&rules);
    return ok;
}

// A service's working folder is not its operator's.
static bool anchor_path(const ConfigFile *config, ConfigEntry *line, Error *error)
{
    if (!line->value[0] || strchr("~$", line->value[0]))
        return error_input(
            error, "%s takes a path, written out in full or from this file's folder, not '%s'",
            line->key, line->value);
    if (line->value[0] != '/') {
        Path file;
        TEXT_COPY(file.text, config->path);
        Path anchored = path_join(dirname(file.text), line->value);
        free(line->value);
        line->value = text_duplicate(anchored.text);
    }
    return true;
}

static bool apply(const ConfigFile *config, const Option *option, ConfigEntry *line, Error *error)
{
    if (option->flag)
        return config_entry_flag(line, option->flag, error);
    if (option->choice)
        return config_entry_choice(line, option->choices, option->choice, error);
    if (option->is_path && option->is_path(line->value) && !anchor_path(config, line, error))
        return false;
    Option as_key = *option;
    as_key.name = line->key;
    return option_set(&as_key, line->value, error) &&
           (!option->check || option->check(line->value, error));
}

// options_parse takes no option's name as a value, so any such word is that option.
static bool is_given(const Option *option, int argc, char **argv)
{
    size_t length = strlen(option->name);
    for (int i = 1; i < argc && !text_equal(argv[i], "--"); i++)
        if (strcspn(argv[i], "=") == length && strncmp(argv[i], option->name, length) == 0)
            return true;
    return false;
}

static bool apply_lines(ConfigFile *config, const Options *options, const bool *given, Error *error)
{
    bool ok = true;
    size_t kept = 0;
    array_for_each (line, &config->lines.entries) {
        size_t index = 0;
        while (key_of(options->items[index]->name) != line->key)
            index++;
        if (given[index]) {
            free(line->value);
            continue;
        }
        ok = ok && (apply(config, options->items[index], line, error) ||
                    config_parser_add_location(&config->lines, line, error));
        config->lines.entries.items[kept++] = *line;
    }
    config->lines.entries.count = kept;
    return ok;
}

static bool load(ConfigFile *config, const Option *const *tables, int argc, char **argv,
                 Arguments *arguments, Error *error)
{
    const char *store = NULL;
    const Option store_option = {STORE_KEY, .text = &store, .is_path = option_is_always_path};
    Options options = {0};
    Array(bool) given = {0};
    array_push(&options, &store_option);
    array_push(&given, arguments->count > 0);
    for (; *tables; tables++) {
        for (const Option *option = *tables; option->name; option++) {
            if (option->is_for_one_run)
                continue;
            array_push(&options, option);
            array_push(&given, is_given(option, argc, argv));
        }
    }
    bool ok =
        read_lines(config, &options, error) && apply_lines(config, &options, given.items, error);
    if (store)
        array_push(arguments, store);
    array_free(&options);
    array_free(&given);
    return ok;
}

bool config_file_parse(ConfigFile *config, const Usage *usage, const Option *const *tables,
                       int argc, char **argv, Arguments *arguments, Error *error)
{
    const Option own[] = {
        {"--config", "FILE", "read the store and these options from KEY = VALUE lines; flags win",
         .text = &config->path},
        {0},
    };
    Array(const Option *) all = {0};
    array_push(&all, own);
    for (const Option *const *table = tables; *table; table++)
        array_push(&all, *table);
    array_push(&all, NULL);
    Usage lenient = *usage;
    lenient.arguments_min = 0;
    bool ok = options_parse(&lenient, all.items, argc, argv, arguments, error) &&
              (!config->path || load(config, tables, argc, argv, arguments, error));
    array_free(&all);
    if (ok && config->path && arguments->count < usage->arguments_min)
        return error_input(error, "%s names no store. Add the line: " STORE_KEY " = FOLDER",
                           config->path);
    return ok && options_check_count(usage, arguments, error);
}

void config_file_free(ConfigFile *config)
{
    config_parser_free(&config->lines);
}
