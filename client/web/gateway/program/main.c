// simtrace-web: the gateway for the browser player. `simtrace web` hands over to this program.
#include <errno.h>
#include <unistd.h>

#include "client/cli/command.h"
#include "client/util/interrupt.h"
#include "client/web/gateway/program/browse_server.h"
#include "client/web/gateway/program/gateway.h"
#include "client/web/gateway/program/static_files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "proto/messages/recording_options.h"

static const Usage USAGE = {
    "simtrace web",
    "STORE",
    "Serves the browser player for the store's daemon, until SIGINT, SIGTERM or SIGHUP. It\n"
    "starts a private daemon if none runs. Whoever may not write the store needs a link from\n"
    "`simtrace invite --link`, and with --cert or --url everyone does. The scenario, tag and\n"
    "image flags are defaults for the episodes played through it.\n"
    "On a second port, for this machine and the store's owner alone, it serves the store\n"
    "browser, which finds and shows any episode.",
    "simtrace web runs --scenario range",
    1,
    1,
};

typedef struct WebOptions {
    const char *listen, *url, *certificate, *key;
    ENetAddress address;
    ScenarioOptions scenario;
    int64_t browse_port;
    bool no_browse, only_checks;
} WebOptions;

static bool check_address(const char *text, Error *error)
{
    return address_parse(text, &(ENetAddress){0}, error);
}

static bool check_url(const char *text, Error *error)
{
    return web_url_parse(text, &(WebUrl){0}, error);
}

static bool check_readable(const char *path, Error *error)
{
    return access(path, R_OK) == 0 ||
           error_input(error, "cannot read %s: %s", path, strerror(errno));
}

static bool check_access(WebOptions *options, WebUrl *url, Error *error)
{
    if (!address_parse(options->listen, &options->address, error) ||
        (options->url && !web_url_parse(options->url, url, error)))
        return false;
    if (!options->certificate != !options->key)
        return error_input(error, "--cert and --key go together");
    if (options->url && !url->is_secure)
        return error_input(error, "--url is for the public address, which begins with https://");
    if (!options->certificate && !address_is_loopback(options->address))
        return error_input(error,
                           "%s is not a loopback address, so it needs TLS. Give --cert and --key, "
                           "or listen on loopback behind a reverse proxy, with --url https://HOST/",
                           options->listen);
    return options->url || options->address.host != ENET_HOST_ANY ||
           error_input(error, "say by which name people reach %s, with --url https://HOST:PORT/",
                       options->listen);
}

static bool parse(Command *call, WebOptions *options, Gateway *gateway, Error *error)
{
    RecordingOptions recording;
    const Option own[] = {
        {"--listen", "HOST:PORT",
         "where to listen; port 0 picks one (default " DEFAULT_WEB_ADDRESS ")",
         .text = &options->listen, .check = check_address},
        {"--url", "URL", "the public https address; without --cert, a reverse proxy's",
         .text = &options->url, .check = check_url},
        {"--cert", "FILE", "serve TLS with this PEM certificate chain",
         .text = &options->certificate, .is_path = option_is_always_path, .check = check_readable},
        {"--key", "FILE", "the certificate's PEM private key", .text = &options->key,
         .is_path = option_is_always_path, .check = check_readable},
        {"--allow-local-users", NULL, "admit every user of this machine without a link",
         .flag = &gateway->local_access.allows_all_users},
        {"--browse-port", "PORT",
         "the store browser's port; 0 picks one (default 7531, or a free one)",
         .integer = &options->browse_port, .min = 0, .max = UINT16_MAX},
        {"--no-browse", NULL, "serve no store browser", .flag = &options->no_browse},
        {"--attach", NULL, "start no daemon, and wait for the store's own",
         .flag = &gateway->monitor.only_attach},
        {"--check", NULL, "check the options, and exit", .flag = &options->only_checks,
         .is_for_one_run = true},
        {0},
    };
    call->takes_config = true;
    if (!command_parse(call, &USAGE,
                       OPTION_TABLES(own, scenario_options_table(&options->scenario),
                                     recording_options_table(&recording), LOG_OPTIONS),
                       error))
        return false;
    recording_options_prefer_flags(&recording, &call->config);
    JoinPolicy *policy = &gateway->policy;
    policy->requires_invites = options->url || options->certificate;
    if (policy->requires_invites && gateway->local_access.allows_all_users)
        return error_input(
            error,
            "--allow-local-users cannot go with --url or --cert, with which everyone needs a link");
    policy->no_capture = recording.no_capture;
    gateway->local_access.store = gateway->monitor.store = call->arguments.items[0];
    gateway->monitor.scenario = &options->scenario;
    gateway->monitor.policy = policy;
    return check_access(options, &gateway->url, error) &&
           recording_options_apply(&recording, &policy->setup, &policy->camera, error) &&
           scenario_options_apply(&options->scenario, &policy->setup, error);
}

static bool publish_url(const WebOptions *options, Gateway *gateway, Error *error)
{
    char address[ADDRESS_TEXT_SIZE], text[WEB_URL_SIZE];
    address_format(gateway->address, address);
    // A certificate is for the name that was given.
    const char *host = options->certificate ? options->listen : address;
    TEXT_FORMAT(text, "http%s://%.*s:%u", options->certificate ? "s" : "", (int)strcspn(host, ":"),
                host, gateway->address.port);
    return (options->url || web_url_parse(text, &gateway->url, error)) &&
           web_url_publish(gateway->monitor.store, &gateway->url, error);
}

// A service's output goes to the journal, which others may read.
static void print_browse_url(const BrowseServer *browser, const char *store)
{
    if (getenv("NOTIFY_SOCKET"))
        printf("Browse the episodes at the address in %s\n",
               path_join(store, STORE_BROWSE_URL).text);
    else
        printf("Browse the episodes at %s\n", browser->url);
}

static void announce(Command *call, const Gateway *gateway, const BrowseServer *browser)
{
    const DaemonMonitor *monitor = &gateway->monitor;
    char address[ADDRESS_TEXT_SIZE];
    address_format(gateway->address, address);
    bool requires_invites =
        gateway->policy.requires_invites ||
        (monitor->is_attached &&
         json_is_true(json_object_get(monitor->link.status, "requires_invites")));
    if (!command_print_json(call,
                            json_pack("{ss ss sb ss?}", "url", gateway->url.text, "listening",
                                      address, "requires_invites", requires_invites, "browse_url",
                                      browser->process ? browser->url : NULL))) {
        printf("Play at %s\n", gateway->url.text);
        if (browser->process)
            print_browse_url(browser, monitor->store);
    }
    fflush(stdout);
    if (requires_invites)
        log_line("listening on %s. Everyone needs a link from: simtrace invite %s NAME --link",
                 address, monitor->store);
    if (!static_files_has_player())
        log_warning("this build has no WebAssembly player, so the page cannot play. In the source "
                    "folder, run: deploy/install-deps.sh web && make");
}

static bool run(Command *call, Error *error)
{
    WebOptions options = {.listen = DEFAULT_WEB_ADDRESS, .browse_port = BROWSE_PORT_AUTOMATIC};
    Gateway gateway = {0};
    if (!parse(call, &options, &gateway, error))
        return false;
    if (options.only_checks) {
        if (!command_print_json(call, json_pack("{sb}", "ok", true)))
            printf("%s is in order\n", call->config.path ? call->config.path : "the command line");
        return true;
    }
    const char *store = gateway.monitor.store;
    BrowseServer browser = {0};
    if (options.browse_port == BROWSE_PORT_AUTOMATIC && options.address.port == DEFAULT_BROWSE_PORT)
        options.browse_port = 0;
    if (!options.no_browse &&
        !browse_server_start(&browser, store, (int)options.browse_port, error))
        return false;
    interrupt_catch();
    // The socket comes first, so that no store is made where nobody could play.
    bool ok = gateway_open(&gateway, options.address, options.certificate, options.key, error) &&
              daemon_monitor_open(&gateway.monitor, error) &&
              publish_url(&options, &gateway, error) &&
              (options.no_browse || browse_server_publish(&browser, store, error));
    if (ok) {
        gateway.unmarked_links = (UnmarkedLinks){
            gateway.monitor.store, !gateway.policy.requires_invites &&
                                       web_url_has_unmarked_invites(gateway.monitor.store)};
        announce(call, &gateway, &browser);
        log_never_wait(true);
        gateway_run(&gateway);
        log_never_wait(false);
    }
    browse_server_stop(&browser);
    gateway_close(&gateway);
    local_access_free(&gateway.local_access);
    return ok;
}

int main(int argc, char **argv)
{
    int skipped = argc > 1 && text_equal(argv[1], "web");
    return command_main(argc - skipped, argv + skipped, run);
}
