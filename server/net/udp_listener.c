#include "server/net/udp_listener.h"

#include <unistd.h>

#include "common/base/socket_owner.h"

static bool find_user(const UdpListener *listener, ENetAddress peer, uid_t *user)
{
    ENetAddress own = listener->host->address;
    return socket_owner_find(IPPROTO_UDP,
                             (struct sockaddr_in){AF_INET, htons(own.port), {own.host}},
                             (struct sockaddr_in){AF_INET, htons(peer.port), {peer.host}}, user);
}

bool udp_listener_can_identify_users(const UdpListener *listener)
{
    uid_t user;
    return find_user(listener, listener->host->address, &user) && user == geteuid();
}

LocalAccessResult udp_listener_check_peer(UdpListener *listener, const ENetPeer *peer)
{
    uid_t user;
    return local_access_check(&listener->local_access,
                              find_user(listener, peer->address, &user) ? &user : NULL);
}

bool udp_listener_is_backlogged(const UdpListener *listener, const ENetPeer *peer)
{
    const Connection *connection = peer->data;
    const Backlog *backlog = &listener->backlogs[peer->incomingPeerID];
    size_t seats = connection->rate_limits.most_sessions;
    // Each seat, and each episode that it follows, begins with a whole scene.
    return backlog->datagrams >
           BACKLOG_DATAGRAMS + BACKLOG_DATAGRAMS_PER_SEAT * seats +
               enet_transport_datagrams(backlog->largest_bytes) * (seats + FOLLOWS_MAX);
}

void udp_listener_drop(ENetPeer *peer)
{
    if (peer->data)
        server_disconnect(peer->data);
    peer->data = NULL;
    enet_peer_disconnect_now(peer, 0);
}

void udp_listener_send(UdpListener *listener, ENetPeer *peer, const Packet *packet)
{
    Backlog *backlog = &listener->backlogs[peer->incomingPeerID];
    backlog->largest_bytes = MAX(backlog->largest_bytes, packet->bytes.size);
    enet_transport_send(peer, packet, &backlog->datagrams);
    listener->has_unsent = true;
}

void udp_listener_disconnect(UdpListener *listener, ENetPeer *peer)
{
    peer->data = NULL;
    enet_transport_configure_peer(peer, HELLO_TIMEOUT_S);
    enet_peer_disconnect_later(peer, 0);
    listener->has_unsent = true;
}
