#include "server/net/network.h"

#include "server/session/dispatch.h"

bool network_bind(Network *network, ENetAddress address, InviteStore *invites,
                  bool requires_invites, Error *error)
{
    network->auth = peer_auth_create(&network->listener, invites);
    network->listener.requires_invites = requires_invites;
    network->listener.host = enet_transport_listen(address, AUTH_PEERS_MAX, error);
    if (network->listener.host)
        address_format(network->listener.host->address, network->listener.address);
    return network->listener.host != NULL;
}

static void on_connect(Network *network, ENetPeer *peer)
{
    enet_transport_configure_peer(peer, PEER_TIMEOUT_DEFAULT_S);
    network->listener.backlogs[peer->incomingPeerID].largest_bytes = 0;
    peer_auth_connect(network->auth, peer);
}

static void on_packet(Network *network, ENetPeer *peer, Span packet)
{
    if (peer->data && udp_listener_is_backlogged(&network->listener, peer))
        udp_listener_drop(peer);
    else if (peer_auth_handles(network->auth, peer) ||
             peer_auth_take_over(network->auth, peer, packet))
        peer_auth_receive(network->auth, peer, packet);
    else if (peer->data)
        dispatch_packet(peer->data, packet);
}

static void on_event(void *network, const ENetEvent *event)
{
    if (event->type == ENET_EVENT_TYPE_CONNECT)
        on_connect(network, event->peer);
    else if (event->type == ENET_EVENT_TYPE_RECEIVE)
        on_packet(network, event->peer, (Span){event->packet->data, event->packet->dataLength});
    else
        udp_listener_drop(event->peer);
}

void network_service(Network *network)
{
    enet_transport_service(network->listener.host, on_event, network);
    peer_auth_sweep(network->auth);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    network_service(CONTAINER_OF(poll, Network, poll));
}

void network_start(Network *network, uv_loop_t *loop, Server *server)
{
    peer_auth_start(network->auth, server);
    uv_poll_init_socket(loop, &network->poll, network->listener.host->socket);
    uv_poll_start(&network->poll, UV_READABLE, on_readable);
}

void network_flush(Network *network)
{
    if (network->listener.has_unsent)
        enet_host_flush(network->listener.host);
    network->listener.has_unsent = false;
}

bool network_has_peers(const Network *network)
{
    return network->listener.host->connectedPeers > 0;
}

void network_free(Network *network)
{
    if (network->listener.host)
        enet_host_destroy(network->listener.host);
    if (network->auth)
        peer_auth_destroy(network->auth);
    local_access_free(&network->listener.local_access);
}
