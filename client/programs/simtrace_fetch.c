// simtrace-fetch: `simtrace telemetry fetch`, for which `simtrace` runs this program with exec.
#include "client/cli/commands/commands.h"
#include "common/base/text.h"

int main(int argc, char **argv)
{
    int skipped = argc > 1 && text_equal(argv[1], "fetch");
    return command_main(argc - skipped, argv + skipped, cli_telemetry_fetch);
}
