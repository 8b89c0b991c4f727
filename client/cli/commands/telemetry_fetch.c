#include "client/cli/commands/commands.h"
#include "client/cli/commands/telemetry.h"
#include "client/pubg/fetch/fetch.h"
#include "common/base/log.h"

static const Usage USAGE = {
    "simtrace telemetry fetch",
    "--match-id ID | --player-name NAME",
    "Downloads one PUBG match's telemetry, and prints its figures as JSON, with no player's name "
    "or\n"
    "id. Finding a player needs an API key in " PUBG_API_KEY_VARIABLE ".",
    "simtrace telemetry fetch --player-name \"$NAME\" --output aggregate.json",
    0,
    0,
};

static bool check_arguments(const MatchOrigin *origin, const char *raw_folder, Error *error)
{
    if (!origin->match_id == !origin->player_name)
        return error_input(error, "give either --match-id ID or --player-name NAME");
    if (!raw_folder[0])
        return error_input(error, "--raw-dir needs a folder's name");
    return telemetry_origin_check(origin, error) &&
           (origin->match_id || pubg_api_check_player_search(origin->player_name, error));
}

bool cli_telemetry_fetch(Command *call, Error *error)
{
    MatchOrigin origin = {.platform = PLATFORM_DEFAULT};
    Destination destination = {0};
    const char *raw_folder = FETCH_RAW_FOLDER_DEFAULT, *mock = NULL;
    const Option own[] = {
        {"--match-id", "ID", "that match", .text = &origin.match_id},
        {"--player-name", "NAME", "that player's latest match", .text = &origin.player_name},
        PLATFORM_OPTION(origin),
        DESTINATION_OPTION(destination),
        {"--raw-dir", "DIR", "where the download is kept (default " FETCH_RAW_FOLDER_DEFAULT ")",
         .text = &raw_folder},
        {"--mock", "PORT,PORT,CERT", "for tests: the API and the download on 127.0.0.1",
         .text = &mock},
        {0},
    };
    PubgApi pubg;
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error) ||
        !pubg_api_choose(&pubg, mock, error) || !check_arguments(&origin, raw_folder, error) ||
        !destination_open(&destination, error))
        return false;
    json_t *aggregate = fetch_aggregate(&pubg, origin, raw_folder, error);
    if (aggregate)
        log_line("the raw telemetry is in %s. It names players, so do not publish it", raw_folder);
    return destination_finish(&destination, call, aggregate, error);
}
