// `simtrace` links no window system, so that it runs on a server that has none. Nor does it
// link libcurl, which would slow the start of every command.
#include <errno.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "common/base/files.h"

static bool exec_helper(Command *call, const char *name, const char *advice, Error *error)
{
    Path program = path_of_sibling_program(name);
    char **arguments = memory_new((size_t)call->argc + 2, sizeof *arguments);
    arguments[0] = program_invocation_name;
    memcpy(arguments + 1, call->argv, (size_t)call->argc * sizeof *arguments);
    execv(program.text, arguments);
    error_set(error, ERROR_FAILED, "cannot start %s: %s. It belongs beside simtrace, and %s",
              program.text, strerror(errno), advice);
    free(arguments);
    return false;
}

bool cli_exec_player(Command *call, Error *error)
{
    return exec_helper(call, "simtrace-play",
                       "comes with the package simtrace-play, or from make where SDL2 is installed",
                       error);
}

bool cli_exec_gateway(Command *call, Error *error)
{
    return exec_helper(
        call, "simtrace-web",
        "comes with the package simtrace-web, or from make where libwebsockets is installed",
        error);
}

bool cli_exec_fetcher(Command *call, Error *error)
{
    return exec_helper(call, "simtrace-fetch", "comes from make where libcurl is installed", error);
}
