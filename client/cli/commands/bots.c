#include "client/cli/bot_run.h"
#include "client/cli/commands/commands.h"
#include "client/cli/server_options.h"
#include "proto/wire/limits.h"

static const Usage USAGE = {
    "simtrace bots",
    "--episodes N",
    "Plays bots on a running server, one episode for each seed, and exits once those are saved.",
    "simtrace bots --server 127.0.0.1:7430 --count 500 --episodes 2000 --pace realtime "
    "--no-capture",
};

bool cli_bots(Command *call, Error *error)
{
    BotRun run;
    ServerOptions server;
    const Option *shared = bot_run_table(&run);
    const Option own[] = {
        {"--count", "N", "bots at once (default 64)", .integer = &run.plan.bots, .min = 1,
         .max = SEATS_MAX},
        {0},
    };
    if (!command_parse(call, &USAGE,
                       OPTION_TABLES(server_options_table(&server), own, shared, run.scenario.table,
                                     run.match.table, run.recording.table),
                       error))
        return false;
    run.plan.connect.address = server.address;
    run.plan.connect.invite_file = server.invite_file;
    return scenario_options_check_remote(&run.scenario, error) &&
           bot_run_check(&run, NULL, error) && bot_run_play(&run, call, error);
}
