#include "server/daemon/network.h"

#include "server/daemon/core/connection.h"

bool network_bind(Network *network, ENetAddress address, Error *error)
{
    network->host = transport_listen(address, PEERS_MAX, error);
    if (network->host)
        address_format(network->host->address, network->address);
    return network->host != NULL;
}

// A client that keeps asking and never reads the answers would fill the daemon's memory.
static bool is_not_reading(const Network *network, const ENetPeer *peer)
{
    const Connection *connection = peer->data;
    return network->backlogs[peer->incomingPeerID] >
           BACKLOG_DATAGRAMS + BACKLOG_DATAGRAMS_PER_SEAT * connection->most_tickets;
}

static void on_event(void *context, const ENetEvent *event)
{
    Network *network = context;
    ENetPeer *peer = event->peer;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        transport_configure_peer(peer, PEER_TIMEOUT_DEFAULT_S);
        peer->data = connection_open(network->server, peer);
    } else if (!peer->data) {
        return;
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE && !is_not_reading(network, peer)) {
        connection_receive(peer->data, (Span){event->packet->data, event->packet->dataLength});
    } else {
        connection_lost(peer->data);
        peer->data = NULL;
        enet_peer_disconnect_now(peer, 0);
    }
}

void network_service(Network *network)
{
    transport_service(network->host, on_event, network);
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
}

void network_send(Network *network, ENetPeer *peer, const Packet *packet)
{
    transport_send(peer, packet, &network->backlogs[peer->incomingPeerID]);
    network->has_unsent = true;
}

void network_hang_up(Network *network, ENetPeer *peer)
{
    peer->data = NULL;
    transport_configure_peer(peer, HELLO_TIMEOUT_S);
    enet_peer_disconnect_later(peer, 0);
    network->has_unsent = true;
}
