#include "client/cli/commands/commands.h"
#include "client/cli/commands/telemetry.h"

static const Usage USAGE = {
    "simtrace telemetry summarize",
    "FILE --match-id ID",
    "Prints the figures of one PUBG match as JSON, with no player's name or id. FILE is the "
    "match's\n"
    "telemetry, plain or gzipped.",
    "simtrace telemetry summarize match.json.gz --match-id \"$MATCH\" --output aggregate.json",
    1,
    1,
};

bool cli_telemetry_summarize(Command *call, Error *error)
{
    MatchOrigin origin = {.platform = PLATFORM_DEFAULT};
    Destination destination = {0};
    const Option own[] = {
        {"--match-id", "ID", "the match, which appears only as a hash", .text = &origin.match_id},
        PLATFORM_OPTION(origin),
        DESTINATION_OPTION(destination),
        {0},
    };
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error))
        return false;
    if (!origin.match_id)
        return error_input(error, "say which match this is with --match-id ID");
    if (!telemetry_origin_check(&origin, error) || !destination_open(&destination, error))
        return false;
    const char *path = call->arguments.items[0];
    return destination_finish(&destination, call, aggregate_of_file(path, path, &origin, error),
                              error);
}
