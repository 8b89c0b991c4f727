#include "client/pubg/fetch/pubg_api.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "client/pubg/redact.h"
#include "common/base/text.h"

#define ANSWER_MAX_BYTES 4000000
#define TELEMETRY_MAX_BYTES 1000000000
#define LOOPBACK "127.0.0.1"
#define KEPT_FOR "PUBG keeps a match for 14 days"

// Takes a port and the comma after it.
static bool take_port(const char **text, int *port)
{
    char *end;
    long number = strtol(*text, &end, 10);
    if (*end != ',' || number < 1 || number > UINT16_MAX)
        return false;
    *port = (int)number;
    *text = end + 1;
    return true;
}

bool pubg_api_choose(PubgApi *pubg, const char *mock, Error *error)
{
    if (!mock) {
        *pubg = (PubgApi){{"api.pubg.com", 443}, {"telemetry-cdn.pubg.com", 443}};
        return true;
    }
    *pubg = (PubgApi){{LOOPBACK}, {LOOPBACK}};
    if (!take_port(&mock, &pubg->api.port) || !take_port(&mock, &pubg->telemetry.port))
        return error_input(error, "--mock takes API_PORT,TELEMETRY_PORT,CERTIFICATE");
    pubg->api.certificate = pubg->telemetry.certificate = mock;
    return access(mock, R_OK) == 0 ||
           error_input(error, "cannot read %s: %s", mock, strerror(errno));
}

bool pubg_api_check_player_search(const char *player_name, Error *error)
{
    // That also keeps out the comma, with which the API would search for several players.
    if (!redactor_is_word(player_name))
        return error_input(error, "--player-name takes one name, of letters, digits, hyphens and "
                                  "underscores");
    const char *key = getenv(PUBG_API_KEY_VARIABLE);
    if (!key || !key[0])
        return error_input(error,
                           "finding a player needs an API key. Put yours in " PUBG_API_KEY_VARIABLE
                           ", or use --match-id, which needs none");
    for (; *key; key++)
        if (!isgraph((unsigned char)*key))
            return error_input(error, PUBG_API_KEY_VARIABLE
                               " holds a space, a line break or another "
                               "character that no key has. Set it to the key alone");
    return true;
}

static bool refuse_status(const Site *site, long status, Error *error)
{
    return error_failed(error, "%s answered with HTTP status %ld. Try again later", site->host,
                        status);
}

// `if_absent` is what a 404 means.
static json_t *ask(const PubgApi *pubg, const MatchOrigin *origin, const char *path,
                   const char *key, const char *if_absent, Error *error)
{
    const Site *api = &pubg->api;
    char url[512];
    TEXT_FORMAT(url, "https://%s:%d/shards/%s/%s", api->host, api->port, origin->platform, path);
    Bytes body = {0};
    long status;
    json_t *answer = NULL;
    if (https_get(&(Request){api, url, key, ANSWER_MAX_BYTES, &body}, &status, error)) {
        if (status == 401 && key)
            error_set(error, ERROR_FAILED,
                      "the API refused the key (401). Check " PUBG_API_KEY_VARIABLE);
        else if (status == 404)
            error_set(error, ERROR_FAILED, "%s", if_absent);
        else if (status != 200)
            refuse_status(api, status, error);
        else if (!(answer = json_loadb((const char *)body.items, body.count, 0, NULL)))
            error_set(error, ERROR_FAILED, "the API's answer is not JSON. Try again later");
    }
    array_free(&body);
    return answer;
}

char *pubg_api_latest_match_id(const PubgApi *pubg, const MatchOrigin *origin, Error *error)
{
    static const char NO_PLAYER[] = "there is no such player (404). Check the name, with its "
                                    "capitals, and --platform";
    char path[256];
    TEXT_FORMAT(path, "players?filter%%5BplayerNames%%5D=%s", origin->player_name);
    json_t *answer = ask(pubg, origin, path, getenv(PUBG_API_KEY_VARIABLE), NO_PLAYER, error);
    if (!answer)
        return NULL;

    // The API lists the newest match first.
    json_t *matches = NULL;
    json_unpack(answer, "{s[{s{s{so}}}]}", "data", "relationships", "matches", "data", &matches);
    const char *id = json_string_value(json_object_get(json_array_get(matches, 0), "id"));
    char *copy = id && match_origin_is_identifier(id) ? text_duplicate(id) : NULL;
    if (!copy && json_is_array(matches) && json_array_size(matches) == 0)
        error_set(error, ERROR_FAILED, "that player has no recent match. " KEPT_FOR);
    else if (!copy)
        error_set(error, ERROR_FAILED, "the API's answer holds no match id. Try --match-id");
    json_decref(answer);
    return copy;
}

char *pubg_api_telemetry_url(const PubgApi *pubg, const MatchOrigin *origin, Error *error)
{
    // The API answers alike for a match that has expired and one that never was.
    const char *if_absent =
        origin->player_name
            ? "that player's latest match has expired. " KEPT_FOR
            : "there is no such match (404). Check the id and --platform. " KEPT_FOR;
    char path[256];
    TEXT_FORMAT(path, "matches/%s", origin->match_id);
    json_t *answer = ask(pubg, origin, path, NULL, if_absent, error);
    if (!answer)
        return NULL;

    json_t *included = json_object_get(answer, "included");
    char *copy = NULL;
    for (size_t i = 0; i < json_array_size(included) && !copy; i++) {
        const char *type, *url;
        if (json_unpack(json_array_get(included, i), "{ss s{ss}}", "type", &type, "attributes",
                        "URL", &url) == 0 &&
            text_equal(type, "asset"))
            copy = text_duplicate(url);
    }
    if (!copy)
        error_set(error, ERROR_FAILED, "the API lists no telemetry for that match. Try another");
    json_decref(answer);
    return copy;
}

bool pubg_api_download(const PubgApi *pubg, const MatchOrigin *origin, int file, Error *error)
{
    Request request = {&pubg->telemetry, origin->url, .max_bytes = TELEMETRY_MAX_BYTES,
                       .file = file};
    long status;
    if (!https_get(&request, &status, error))
        return false;
    // A content network may answer 403 for a file that it no longer has.
    if (status == 403 || status == 404 || status == 410)
        return error_failed(error, "that match's telemetry has expired (%ld). " KEPT_FOR, status);
    return status == 200 || refuse_status(request.site, status, error);
}
