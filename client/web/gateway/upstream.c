#include "client/web/gateway/upstream.h"

#include "client/web/gateway/limits.h"

static void send_packet(void *object, const Packet *packet)
{
    Upstream *upstream = object;
    if (upstream->backlog_datagrams > UPSTREAM_BACKLOG_DATAGRAMS)
        upstream->is_lost = true;
    else
        enet_transport_send(upstream->host->peers, packet, &upstream->backlog_datagrams);
}

void upstream_connect(Upstream *upstream, Bridge *bridge, ENetAddress address)
{
    *upstream = (Upstream){enet_transport_connect(address, true, &(Error){0}), bridge};
    packet_delegate_bind(&bridge->to_daemon, send_packet, upstream);
    if (!upstream->host)
        bridge_disconnect(bridge);
}

static void on_event(void *context, const ENetEvent *event)
{
    Upstream *upstream = context;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        enet_transport_configure_peer(event->peer, DAEMON_SILENCE_S);
        bridge_connect(upstream->bridge);
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        bridge_on_daemon_packet(
            upstream->bridge,
            &(Packet){(Channel)event->channelID, {event->packet->data, event->packet->dataLength}});
    } else {
        upstream->is_lost = true;
    }
}

void upstream_service(Upstream *upstream)
{
    if (!upstream->host)
        return;
    // ENet discards what arrives together with a disconnect, such as a closing tab's pause.
    if (upstream->bridge->stage == BRIDGE_CLOSED && !upstream->is_closing) {
        upstream->is_closing = true;
        enet_peer_disconnect_later(upstream->host->peers, 0);
    }
    if (!enet_transport_service(upstream->host, on_event, upstream) || upstream->is_lost ||
        upstream->host->peers->state == ENET_PEER_STATE_DISCONNECTED)
        upstream_disconnect(upstream);
    else
        enet_host_flush(upstream->host);
}

void upstream_disconnect(Upstream *upstream)
{
    if (!upstream->host)
        return;
    enet_peer_disconnect_now(upstream->host->peers, 0);
    enet_host_destroy(upstream->host);
    upstream->host = NULL;
    bridge_disconnect(upstream->bridge);
}
