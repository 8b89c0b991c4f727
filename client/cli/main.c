#include <errno.h>

#include "build_info.h"
#include "client/cli/call.h"
#include "common/base/log.h"
#include "common/base/text.h"

static const struct {
    const char *name;
    bool (*run)(Call *call, Error *error);
    const char *summary;
} COMMANDS[] = {
    {"collect", cli_collect, "record bot episodes into a store"},
    {"bots", cli_bots, "play bots on a running server"},
    {"replay", cli_replay, "run recorded inputs again and compare every frame"},
    {"list", cli_list, "list a store's episodes"},
    {"show", cli_show, "show one episode"},
    {"sql", cli_sql, "query a store"},
    {"delete", cli_delete, "delete episodes and their images"},
    {"status", cli_status, "show what a store's daemon is doing"},
    {"stop", cli_stop, "stop a store's daemon"},
};

static void print_help(FILE *out)
{
    fputs("Usage: simtrace COMMAND [arguments]\n\n"
          "Records first-person play as training data that replays bit for bit.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(out, "  %-10s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\nEach command has --help and --json.\n\nExample:\n  simtrace collect runs --episodes "
          "100\n",
          out);
}

static bool run(Call *call, Error *error)
{
    if (call->argc == 2 && text_equal(call->argv[0], "help")) {
        call->argv[0] = call->argv[1];
        call->argv[1] = "--help";
    }
    const char *name = call->argv[0];
    if (text_equal(name, "--help") || text_equal(name, "-h") || text_equal(name, "help")) {
        print_help(stdout);
        return true;
    }
    if (text_equal(name, "--version")) {
        puts("simtrace " BUILD_VERSION " (" BUILD_REVISION ")");
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (text_equal(name, COMMANDS[i].name))
            return COMMANDS[i].run(call, error) || error->kind == ERROR_NONE;
    if (name[0] == '-')
        return error_input(error, "unknown option %s before the command. See: simtrace --help",
                           name);
    return error_input(error, "unknown command %s. See: simtrace --help", name);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return ERROR_INPUT;
    }
    Call call = {.argc = argc - 1, .argv = argv + 1};
    // Known before parsing, so that a wrong call is reported as JSON too.
    for (int i = 1; i < argc && !text_equal(argv[i], "--"); i++)
        call.json |= text_equal(argv[i], "--json");

    Error error = {0};
    bool ok = run(&call, &error);
    array_free(&call.arguments);
    if (!ok && !call.has_printed)
        call_print_json(&call,
                        json_pack("{ss si}", "error", error.message, "status", (int)error.kind));
    if ((fflush(stdout) != 0 || ferror(stdout)) && ok)
        ok = error_failed(&error, "cannot write the output: %s", strerror(errno));
    if (ok)
        return 0;
    log_line("%s", error.message);
    return (int)error.kind;
}
