// simtrace-play: the commands that open a window. `simtrace` runs this program for them with exec.
#include "client/cli/commands/commands.h"
#include "common/base/text.h"

static bool run(Command *call, Error *error)
{
    return text_equal(call->argv[0], "watch") ? cli_watch(call, error) : cli_play(call, error);
}

int main(int argc, char **argv)
{
    // With no command's name, it plays.
    int skipped = argc > 1 && (text_equal(argv[1], "play") || text_equal(argv[1], "watch"));
    return command_main(argc - skipped, argv + skipped, run);
}
