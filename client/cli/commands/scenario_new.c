// `script new` and `scenario new`.
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/doctor/subprocess.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/script/template.h"

static const Usage SCRIPT_USAGE = {
    "simtrace script new",
    "FILE",
    "Writes an actor's script with every callback. It never replaces a file.",
    "simtrace script new my_world/door.lua",
    1,
    1,
};

static const Usage SCENARIO_USAGE = {
    "simtrace scenario new",
    "DIR",
    "Writes a working world into a folder: scenario.lua, an actor's script, and definitions for\n"
    "editors that use the Lua language server. It never replaces a file.",
    "simtrace scenario new my_world --from keys",
    1,
    1,
};

static bool refuse_if_present(const char *path, Error *error)
{
    struct stat status;
    return lstat(path, &status) != 0 ||
           error_input(error, "%s already exists. Choose another name, or move it away", path);
}

static bool create_parents(const char *path)
{
    const char *slash = strrchr(path, '/');
    Path parent;
    return !slash || slash == path ||
           (TEXT_FORMAT(parent.text, "%.*s", (int)(slash - path), path) &&
            folder_create(parent.text));
}

static bool write_new_file(const char *path, const char *text, Error *error)
{
    int file = create_parents(path) ? open(path, O_WRONLY | O_CREAT | O_EXCL, 0666) : -1;
    if (file < 0)
        return error_input(error, "cannot create %s: %s", path, strerror(errno));
    bool ok = file_write_all(file, (Span){(const uint8_t *)text, strlen(text)});
    if (close(file) == 0 && ok)
        return true;
    error_set(error, ERROR_FAILED, "cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return false;
}

bool cli_script_new(Command *call, Error *error)
{
    if (!command_parse(call, &SCRIPT_USAGE, NO_OPTIONS, error))
        return false;
    const char *path = call->arguments.items[0];
    if (!refuse_if_present(path, error) || !write_new_file(path, SCRIPT_TEMPLATE, error))
        return false;
    if (!command_print_json(call, json_pack("{ss}", "script", path)))
        printf("Wrote %s. Try it with: simtrace script run %s --frames 30\n", path, path);
    return true;
}

static bool write_files(const char *folder, const TemplateFile *files, Error *error)
{
    if (!folder[0])
        return error_input(error, "the folder's name is empty");
    const TemplateFile *file;
    for (file = files; file->path; file++)
        if (!refuse_if_present(path_join(folder, file->path).text, error))
            return false;
    for (file = files; file->path; file++)
        if (!write_new_file(path_join(folder, file->path).text, file->text, error))
            break;
    if (!file->path)
        return true;
    // Half a template would stand in the way of the next try.
    while (file != files)
        unlink(path_join(folder, (--file)->path).text);
    return false;
}

// The shipped scenarios are built into simtraced, so it asks that program for their files.
static bool write_shipped(const char *folder, const char *name, Error *error)
{
    SubprocessResult answer;
    bool ok = subprocess_run(WORDS("simtraced", "--json", "--source", name), &answer, error);
    const char *refusal = json_string_value(json_object_get(answer.document, "error")), *path;
    if (!ok && refusal)
        error_set(error, ERROR_INPUT, "%s", refusal);
    if (ok) {
        Array(TemplateFile) files = {0};
        json_t *text;
        json_object_foreach(answer.document, path, text)
            array_push(&files, ((TemplateFile){path, json_string_value(text)}));
        if (files.count > 0)
            files.items[0].path = SCENARIO_TEMPLATE[0].path;
        for (const TemplateFile *file = EDITOR_FILES; file->path; file++)
            array_push(&files, *file);
        array_push(&files, (TemplateFile){0});
        ok = write_files(folder, files.items, error);
        array_free(&files);
    }
    json_decref(answer.document);
    return ok;
}

bool cli_scenario_new(Command *call, Error *error)
{
    const char *from = NULL;
    const Option own[] = {
        {"--from", "NAME", "copy this shipped scenario, with the modules that it uses",
         .text = &from},
        {0},
    };
    if (!command_parse(call, &SCENARIO_USAGE, (const Option *const[]){own, NULL}, error))
        return false;
    const char *folder = call->arguments.items[0];
    if (!(from ? write_shipped(folder, from, error)
               : write_files(folder, SCENARIO_TEMPLATE, error)))
        return false;
    Path scenario = path_join(folder, SCENARIO_TEMPLATE[0].path);
    if (!command_print_json(call, json_pack("{ss}", "scenario", scenario.text)))
        printf("Wrote %s. Walk through it with: simtrace play runs --scenario %s\n", scenario.text,
               scenario.text);
    return true;
}
