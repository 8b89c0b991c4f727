// simtrace_connect: from an address or an invite to a client whose link is up.
#include "client/lib/client.h"
#include "client/lib/transport_enet.h"
#include "proto/messages/recording_options.h"

#define TIMEOUT_DEFAULT_S 600

static bool write_hello(const SimtraceConnectOptions *options, Hello *hello, Error *error)
{
    *hello = (Hello){PROTOCOL_VERSION,
                     .timeout_s = options->timeout_s ? options->timeout_s : TIMEOUT_DEFAULT_S};
    if (hello->timeout_s < 1 || hello->timeout_s > PEER_TIMEOUT_MAX_S)
        return error_input(error, "timeout_s must be from 1 to %d", PEER_TIMEOUT_MAX_S);
    return user_text_copy(hello->client_name, NAME_SIZE, options->name, "the name", error);
}

static bool start_connect(ServerConnection *link, const SimtraceConnectOptions *options,
                          const Invite *invite)
{
    Hello hello;
    const char *usual = invite && invite->address[0] ? invite->address : DEFAULT_ADDRESS;
    ENetAddress address;
    if (!write_hello(options, &hello, &link->error) ||
        !address_parse(options->address ? options->address : usual, &address, &link->error))
        return false;
    if (address.port == 0)
        return error_input(&link->error,
                           "no server has port 0. Use the one that simtraced printed");
    Transport *transport = transport_enet_create(address, invite, &link->error);
    if (!transport)
        return false;
    server_connection_open(link, transport, &hello);
    if (server_connection_wait_for_welcome(link))
        return true;
    if (invite && !invite->address[0] && !options->address)
        error_set(&link->error, link->error.kind,
                  "%s. The invite holds no address: give one with --server HOST:PORT",
                  link->error.message);
    return false;
}

static bool connect_link(ServerConnection *link, const SimtraceConnectOptions *options)
{
    const char *text = options->invite, *file = options->invite_file;
    if (!text && !file)
        return start_connect(link, options, NULL);
    if (text && file)
        return error_input(&link->error, "give either invite or invite_file, not both");
    if (sodium_init() < 0)
        return error_failed(&link->error, "libsodium cannot start");
    Invite invite;
    bool ok = file ? invite_read_file(file, &invite, &link->error)
                   : invite_parse((Span){(const uint8_t *)text, strlen(text)}, "the text given",
                                  &invite, &link->error);
    ok = ok && start_connect(link, options, &invite);
    sodium_memzero(&invite, sizeof invite);
    return ok;
}

static SimtraceClient *give_up(SimtraceClient *client, SimtraceError *error)
{
    client_error_to_public(&client->link.error, error);
    simtrace_close(client);
    return NULL;
}

SimtraceClient *simtrace_connect(const SimtraceConnectOptions *options, SimtraceError *error)
{
    SimtraceClient *client = client_create();
    if (connect_link(&client->link, options ? options : &(SimtraceConnectOptions){0}))
        return client;
    return give_up(client, error);
}

SimtraceClient *client_connect_over(Transport *transport, const SimtraceConnectOptions *options,
                                    SimtraceError *error)
{
    SimtraceClient *client = client_create();
    Hello hello;
    bool is_valid = write_hello(options, &hello, &client->link.error);
    server_connection_open(&client->link, transport, &hello);
    if (is_valid && server_connection_wait_for_welcome(&client->link))
        return client;
    return give_up(client, error);
}
