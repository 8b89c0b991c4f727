#include "server/net/network.h"

#include <unistd.h>

#include "common/base/socket_owner.h"
#include "server/net/peer_auth.h"

bool network_bind(Network *network, ENetAddress address, InviteStore *users, bool requires_invites,
                  Error *error)
{
    network->auth = peer_auth_create(network, users);
    network->requires_invites = requires_invites;
    network->host = enet_transport_listen(address, AUTH_PEERS_MAX, error);
    if (network->host)
        address_format(network->host->address, network->address);
    return network->host != NULL;
}

static bool find_user(const Network *network, ENetAddress peer, uid_t *user)
{
    ENetAddress own = network->host->address;
    return socket_owner_find(IPPROTO_UDP,
                             (struct sockaddr_in){AF_INET, htons(own.port), {own.host}},
                             (struct sockaddr_in){AF_INET, htons(peer.port), {peer.host}}, user);
}

bool network_can_identify_users(const Network *network)
{
    uid_t user;
    return find_user(network, network->host->address, &user) && user == geteuid();
}

LocalVerdict network_judge_peer(Network *network, const ENetPeer *peer)
{
    uid_t user;
    return local_access_judge(&network->local_access,
                              find_user(network, peer->address, &user) ? &user : NULL);
}

// A client that keeps asking and never reads the answers would fill the daemon's memory.
static bool is_not_reading(const Network *network, const ENetPeer *peer)
{
    const Connection *connection = peer->data;
    const Backlog *backlog = &network->backlogs[peer->incomingPeerID];
    size_t seats = connection->most_sessions;
    // Each seat, and each episode that it follows, begins with a whole scene.
    return backlog->datagrams >
           BACKLOG_DATAGRAMS + BACKLOG_DATAGRAMS_PER_SEAT * seats +
               enet_transport_datagrams(backlog->largest_bytes) * (seats + FOLLOWS_MAX);
}

void network_drop(ENetPeer *peer)
{
    if (peer->data)
        connection_lost(peer->data);
    peer->data = NULL;
    enet_peer_disconnect_now(peer, 0);
}

static void on_connect(Network *network, ENetPeer *peer)
{
    enet_transport_configure_peer(peer, PEER_TIMEOUT_DEFAULT_S);
    network->backlogs[peer->incomingPeerID].largest_bytes = 0;
    peer_auth_connect(network->auth, peer);
    if (!peer_auth_has(network->auth, peer))
        peer->data = connection_open(network->server, peer);
}

static void on_packet(Network *network, ENetPeer *peer, Span packet)
{
    if (peer->data && is_not_reading(network, peer))
        network_drop(peer);
    else if (peer_auth_has(network->auth, peer) || peer_auth_take_over(network->auth, peer, packet))
        peer_auth_receive(network->auth, peer, packet);
    else if (peer->data)
        connection_receive(peer->data, packet);
}

static void on_event(void *network, const ENetEvent *event)
{
    if (event->type == ENET_EVENT_TYPE_CONNECT)
        on_connect(network, event->peer);
    else if (event->type == ENET_EVENT_TYPE_RECEIVE)
        on_packet(network, event->peer, (Span){event->packet->data, event->packet->dataLength});
    else
        network_drop(event->peer);
}

void network_service(Network *network)
{
    enet_transport_service(network->host, on_event, network);
    peer_auth_sweep(network->auth);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    network_service(CONTAINER_OF(poll, Network, poll));
}

void network_start(Network *network, uv_loop_t *loop, Server *server)
{
    network->server = server;
    uv_poll_init_socket(loop, &network->poll, network->host->socket);
    uv_poll_start(&network->poll, UV_READABLE, on_readable);
}

void network_flush(Network *network)
{
    if (network->has_unsent)
        enet_host_flush(network->host);
    network->has_unsent = false;
}

bool network_has_peers(const Network *network)
{
    return network->host->connectedPeers > 0;
}

void network_free(Network *network)
{
    if (network->host)
        enet_host_destroy(network->host);
    if (network->auth)
        peer_auth_destroy(network->auth);
    local_access_free(&network->local_access);
}

void network_send(Network *network, ENetPeer *peer, const Packet *packet)
{
    Packet leaving =
        peer_auth_has(network->auth, peer) ? peer_auth_seal(network->auth, peer, packet) : *packet;
    Backlog *backlog = &network->backlogs[peer->incomingPeerID];
    backlog->largest_bytes = MAX(backlog->largest_bytes, leaving.bytes.size);
    enet_transport_send(peer, &leaving, &backlog->datagrams);
    network->has_unsent = true;
}

void network_hang_up(Network *network, ENetPeer *peer)
{
    peer->data = NULL;
    enet_transport_configure_peer(peer, HELLO_TIMEOUT_S);
    enet_peer_disconnect_later(peer, 0);
    network->has_unsent = true;
}
