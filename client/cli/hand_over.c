// `simtrace` links no window system, so that it runs on a server that has none.
#include <errno.h>
#include <unistd.h>

#include "client/cli/call.h"
#include "common/base/files.h"

bool cli_hand_over_to_player(Call *call, Error *error)
{
    Path program = path_of_sibling_program("simtrace-play");
    char **arguments = memory_new((size_t)call->argc + 2, sizeof *arguments);
    arguments[0] = program_invocation_name;
    memcpy(arguments + 1, call->argv, (size_t)call->argc * sizeof *arguments);
    execv(program.text, arguments);
    error_set(error, ERROR_FAILED,
              "cannot start %s: %s. It belongs beside simtrace, and make builds it where SDL2 is "
              "installed",
              program.text, strerror(errno));
    free(arguments);
    return false;
}
