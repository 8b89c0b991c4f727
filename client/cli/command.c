#include "client/cli/command.h"

#include <assert.h>
#include <errno.h>

#include "common/base/library_memory.h"
#include "common/base/log.h"
#include "common/base/text.h"

bool command_parse(Command *call, const Usage *usage, const Option *const *tables, Error *error)
{
    const Option common[] = {
        {"--json", NULL, "print one JSON document", .flag = &call->json, .is_for_one_run = true},
        {0}};
    const Option *all[OPTION_TABLES_MAX + 2] = {0};
    size_t count = 0;
    for (; tables[count]; count++) {
        assert(count < OPTION_TABLES_MAX);
        all[count] = tables[count];
    }
    all[count] = common;
    if (call->takes_config)
        return config_file_parse(&call->config, usage, all, call->argc, call->argv,
                                 &call->arguments, error);
    return options_parse(usage, all, call->argc, call->argv, &call->arguments, error);
}

bool command_print_json(Command *call, json_t *document)
{
    if (call->json) {
        json_dumpf(document, stdout, JSON_INDENT(2));
        putchar('\n');
        call->has_printed = true;
    }
    json_decref(document);
    return call->json;
}

int command_main(int argc, char **argv, bool (*run)(Command *call, Error *error))
{
    library_memory_hook_all();
    Command call = {.argc = argc, .argv = argv};
    // Known before parsing, so that a wrong call is reported as JSON too.
    for (int i = 0; i < argc && !text_equal(argv[i], "--"); i++)
        call.json |= text_equal(argv[i], "--json");

    Error error = {0};
    bool ok = run(&call, &error) || error.kind == ERROR_NONE;
    array_free(&call.arguments);
    config_file_free(&call.config);
    if (!ok && !call.has_printed)
        command_print_json(&call,
                           json_pack("{ss si}", "error", error.message, "status", (int)error.kind));
    if ((fflush(stdout) != 0 || ferror(stdout)) && ok)
        ok = error_failed(&error, "cannot write the output: %s", strerror(errno));
    if (ok)
        return 0;
    log_error("%s", error.message);
    return (int)error.kind;
}
