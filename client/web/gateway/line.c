#include "client/web/gateway/line.h"

#include "client/web/gateway/limits.h"

static void send_packet(void *object, const Packet *packet)
{
    Line *line = object;
    if (line->backlog_datagrams > LINE_BACKLOG_DATAGRAMS)
        line->is_lost = true;
    else
        transport_send(line->host->peers, packet, &line->backlog_datagrams);
}

void line_dial(Line *line, Bridge *bridge, ENetAddress address)
{
    *line = (Line){transport_dial(address, true, &(Error){0}), bridge};
    packet_delegate_bind(&bridge->to_daemon, send_packet, line);
    if (!line->host)
        bridge_break(bridge);
}

static void on_event(void *context, const ENetEvent *event)
{
    Line *line = context;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        transport_configure_peer(event->peer, DAEMON_SILENCE_S);
        bridge_connect(line->bridge);
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        bridge_hear_daemon(
            line->bridge,
            &(Packet){(Channel)event->channelID, {event->packet->data, event->packet->dataLength}});
    } else {
        line->is_lost = true;
    }
}

void line_service(Line *line)
{
    if (!line->host)
        return;
    // ENet discards what arrives together with a disconnect, such as a closing tab's pause.
    if (line->bridge->stage == BRIDGE_CLOSED && !line->is_parting) {
        line->is_parting = true;
        enet_peer_disconnect_later(line->host->peers, 0);
    }
    if (!transport_service(line->host, on_event, line) || line->is_lost ||
        line->host->peers->state == ENET_PEER_STATE_DISCONNECTED)
        line_hang_up(line);
    else
        enet_host_flush(line->host);
}

void line_hang_up(Line *line)
{
    if (!line->host)
        return;
    enet_peer_disconnect_now(line->host->peers, 0);
    enet_host_destroy(line->host);
    line->host = NULL;
    bridge_break(line->bridge);
}
