#include "common/config/options.h"

#include <inttypes.h>

#include "build_info.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/completion.h"

static void print_option(const char *name, const char *value_name, const char *help)
{
    char left[64];
    TEXT_FORMAT(left, "%s %s", name, value_name ? value_name : "");
    // deploy/manual tells the columns apart by two spaces.
    printf("  %-22s  %s\n", left, help);
}

static void print_help(const Usage *usage, const Option *const *tables)
{
    printf("Usage: %s %s [options]\n\n%s\n\nOptions:\n", usage->command, usage->arguments,
           usage->summary);
    for (; *tables; tables++)
        for (const Option *option = *tables; option->name; option++)
            print_option(option->name, option->value_name, option->help);
    print_option("--help", NULL, "show this text");
    printf("\nExample:\n  %s\n", usage->example);
}

static const Option *find_option(const Option *const *tables, const char *name, size_t length)
{
    for (; *tables; tables++)
        for (const Option *option = *tables; option->name; option++)
            if (strlen(option->name) == length && strncmp(option->name, name, length) == 0)
                return option;
    return NULL;
}

static bool out_of_range(const Option *option, const char *kind, const char *value, Error *error)
{
    return error_input(error, "%s takes a %s from %" PRId64 " to %" PRId64 ", not '%s'",
                       option->name, kind, option->min, option->max, value);
}

bool option_set(const Option *option, const char *value, Error *error)
{
    if (option->text) {
        *option->text = value;
    } else if (option->texts) {
        int64_t count = 0;
        while (option->texts[count])
            count++;
        if (count == option->max)
            return error_input(error, "%s may be given %" PRId64 " times", option->name, count);
        option->texts[count] = value;
    } else if (option->integer) {
        if (!text_to_int(value, option->integer) || *option->integer < option->min ||
            *option->integer > option->max)
            return out_of_range(option, "whole number", value, error);
    } else if (option->number) {
        if (!text_to_double(value, option->number) || *option->number < (double)option->min ||
            *option->number > (double)option->max)
            return out_of_range(option, "number", value, error);
    } else if ((*option->choice = text_index(option->choices, value)) < 0) {
        char choices[128];
        text_alternatives(choices, sizeof choices, option->choices);
        return error_input(error, "%s takes %s, not '%s'", option->name, choices, value);
    }
    return true;
}

// Takes the option at **cursor, and leaves the cursor on the last word that it used.
static bool take_option(const Usage *usage, const Option *const *tables, char ***cursor,
                        Error *error)
{
    const char *word = **cursor;
    size_t length = strcspn(word, "=");
    const Option *option = find_option(tables, word, length);
    if (!option)
        return error_input(error, "unknown option %.*s. See: %s --help", (int)length, word,
                           usage->command);
    const char *value = word[length] ? word + length + 1 : NULL;
    if (option->flag) {
        *option->flag = true;
        return !value || error_input(error, "%s takes no value", option->name);
    }
    if (!value) {
        value = *++*cursor;
        if (!value || find_option(tables, value, strcspn(value, "=")))
            return error_input(error, "%s needs a value: %s %s", option->name, option->name,
                               option->value_name);
    }
    return option_set(option, value, error);
}

bool options_check_count(const Usage *usage, const Arguments *arguments, Error *error)
{
    if (arguments->count < usage->arguments_min)
        return error_input(error, "an argument is missing. Usage: %s %s", usage->command,
                           usage->arguments);
    if (arguments->count > usage->arguments_max)
        return error_input(error, "unexpected argument '%s'. Usage: %s %s",
                           arguments->items[usage->arguments_max], usage->command,
                           usage->arguments);
    return true;
}

// A query that begins with a SQL comment does not.
static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && strcspn(word, "=") <= strcspn(word, " \n");
}

bool options_parse(const Usage *usage, const Option *const *tables, int argc, char **argv,
                   Arguments *arguments, Error *error)
{
    if (argc > 1 && text_equal(argv[1], COMPLETION_FLAG)) {
        completion_print(tables, argc - 2, argv + 2);
        *error = (Error){.kind = ERROR_NONE};
        return false;
    }
    bool options_ended = false;
    for (char **cursor = argv + 1; cursor < argv + argc; cursor++) {
        const char *word = *cursor;
        if (options_ended || !looks_like_option(word)) {
            array_push(arguments, word);
        } else if (text_equal(word, "--")) {
            options_ended = true;
        } else if (text_equal(word, "--help") || text_equal(word, "-h")) {
            print_help(usage, tables);
            *error = (Error){.kind = ERROR_NONE};
            return false;
        } else if (text_equal(word, "--version")) {
            printf("%.*s " BUILD_VERSION " (" BUILD_REVISION ")\n",
                   (int)strcspn(usage->command, " "), usage->command);
            *error = (Error){.kind = ERROR_NONE};
            return false;
        } else if (!take_option(usage, tables, &cursor, error)) {
            return false;
        }
    }
    return options_check_count(usage, arguments, error);
}

const Option LOG_OPTIONS[] = {
    {"--log-format", "FORMAT", "text (default), or json: one object a line",
     .choice = &log_settings.format, .choices = LOG_FORMAT_NAMES},
    {"--log-level", "LEVEL", "error, warning, info (default) or debug",
     .choice = &log_settings.level, .choices = LOG_LEVEL_NAMES},
    {0},
};
