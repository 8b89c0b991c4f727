#include "proto/wire/enet_host.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>

#include "common/base/text.h"

// ENet's own 256 KiB overflows when thousands of seats act at once. The system may grant less.
#define SOCKET_BUFFER_BYTES (4 * 1024 * 1024)

// ENet allocates a whole packet on its first fragment, and ignores one above this without a word.
// Being above the protocol's limit lets the server explain a modest excess.
#define SERVER_RECEIVE_MAX_BYTES (4 * CLIENT_MESSAGE_MAX_BYTES)
#define SERVER_PACKET_MAX_BYTES (SERVER_MESSAGE_MAX_BYTES + SEAL_BYTES)

// ENet reads at most this many datagrams in one service.
#define DATAGRAMS_PER_SERVICE 256
#define SERVICES_MAX 32

#define HOST_SIZE 250
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

static bool split_address(const char *text, char host[HOST_SIZE], uint16_t *port, Error *error)
{
    const char *colon = strchr(text, ':');
    int64_t number;
    if (!colon || colon == text ||
        !text_format(host, HOST_SIZE, "%.*s", (int)(colon - text), text) ||
        !text_to_int(colon + 1, &number) || number < 0 || number > UINT16_MAX)
        return error_input(error, "'%s' is not an address. Write HOST:PORT, such as %s", text,
                           DEFAULT_ADDRESS);
    *port = (uint16_t)number;
    return true;
}

bool address_parse(const char *text, ENetAddress *address, Error *error)
{
    char host[HOST_SIZE];
    return split_address(text, host, &address->port, error) &&
           (enet_address_set_host(address, host) == 0 ||
            error_input(error, "cannot find an IPv4 address for the host '%s'", host));
}

bool address_check(const char *text, Error *error)
{
    char host[HOST_SIZE];
    uint16_t port;
    if (!split_address(text, host, &port, error))
        return false;
    if (port == 0 || text_equal(host, "0.0.0.0") || host[strspn(host, HOST_CHARACTERS)] ||
        strlen(text) >= HOST_SIZE || !text_is_printable(text, strlen(text)))
        return error_input(error,
                           "no one can connect to '%s'. Give the name or the IPv4 address, "
                           "and the port, by which others reach the server",
                           text);
    return true;
}

void address_format(ENetAddress address, char text[ADDRESS_TEXT_SIZE])
{
    char host[INET_ADDRSTRLEN] = "";
    enet_address_get_host_ip(&address, host, sizeof host);
    text_format(text, ADDRESS_TEXT_SIZE, "%s:%u", host, address.port);
}

bool address_is_loopback(ENetAddress address)
{
    return ntohl(address.host) >> 24 == IN_LOOPBACKNET;
}

static ENetHost *create_host(const ENetAddress *address, size_t peer_count, size_t receive_max)
{
    ENetHost *host = enet_host_create(address, peer_count, CHANNEL_COUNT, 0, 0);
    if (!host)
        return NULL;
    host->maximumPacketSize = receive_max;
    host->maximumWaitingData = 4 * receive_max;
    enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BUFFER_BYTES);
    enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, SOCKET_BUFFER_BYTES);
    fcntl(host->socket, F_SETFD, FD_CLOEXEC);
    return host;
}

// ENet walks its whole table of peers several times in each service. So it is shown only as much as
// has been needed, and before each datagram a free slot for a newcomer.
static int show_a_free_slot(ENetHost *host, ENetEvent *event)
{
    (void)event;
    if (host->peers[host->peerCount - 1].state != ENET_PEER_STATE_DISCONNECTED &&
        host->peerCount < host->duplicatePeers)
        host->peerCount++;
    return 0;
}

ENetHost *enet_transport_listen(ENetAddress address, size_t peer_count, Error *error)
{
    ENetHost *host = create_host(&address, peer_count, SERVER_RECEIVE_MAX_BYTES);
    if (!host) {
        const char *cause = strerror(errno);
        char text[ADDRESS_TEXT_SIZE];
        address_format(address, text);
        error_set(error, ERROR_FAILED,
                  "cannot listen on %s: %s. Choose another port with --listen, or 0 for a free one",
                  text, cause);
        return NULL;
    }
    host->duplicatePeers = peer_count; // one address may have them all
    host->peerCount = 1;
    host->intercept = show_a_free_slot;
    return host;
}

ENetHost *enet_transport_connect(ENetAddress address, bool is_local, Error *error)
{
    ENetHost *host = create_host(NULL, 1, SERVER_PACKET_MAX_BYTES);
    if (host && is_local)
        host->mtu = host->peers->mtu = ENET_PROTOCOL_MAXIMUM_MTU;
    // Only a connected socket hears that a port is closed. Without that, a missing server would
    // take a whole timeout to notice.
    if (host && enet_socket_connect(host->socket, &address) == 0 &&
        enet_host_connect(host, &address, CHANNEL_COUNT, 0))
        return host;
    error_set(error, ERROR_FAILED, "cannot open a socket to the server: %s", strerror(errno));
    if (host)
        enet_host_destroy(host);
    return NULL;
}

void enet_transport_configure_peer(ENetPeer *peer, int timeout_s)
{
    uint32_t timeout_ms = (uint32_t)timeout_s * 1000;
    enet_peer_timeout(peer, 0, timeout_ms, timeout_ms);
    // Left alone, the throttle drops unreliable packets even on loopback.
    enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                                 ENET_PEER_PACKET_THROTTLE_SCALE, 0);
}

size_t enet_transport_datagrams(size_t packet_bytes)
{
    return 1 + packet_bytes / ENET_HOST_DEFAULT_MTU;
}

static void leave_backlog(ENetPacket *packet)
{
    *(size_t *)packet->userData -= enet_transport_datagrams(packet->dataLength);
}

void enet_transport_send(ENetPeer *peer, const Packet *packet, size_t *backlog)
{
    bool reliable = packet->channel == CHANNEL_RELIABLE || peer->channelCount < CHANNEL_COUNT;
    ENetPacket *copy =
        enet_packet_create(packet->bytes.data, packet->bytes.size,
                           reliable ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNSEQUENCED);
    if (backlog) {
        *backlog += enet_transport_datagrams(copy->dataLength);
        copy->userData = backlog;
        copy->freeCallback = leave_backlog;
    }
    // ENet has one size limit for both directions, and a scene may be larger than a server accepts.
    size_t receive_max = peer->host->maximumPacketSize;
    peer->host->maximumPacketSize = SERVER_PACKET_MAX_BYTES;
    if (enet_peer_send(peer, reliable ? CHANNEL_RELIABLE : CHANNEL_UNRELIABLE, copy) != 0)
        enet_packet_destroy(copy);
    peer->host->maximumPacketSize = receive_max;
}

bool enet_transport_service(ENetHost *host, TransportHandler handler, void *context)
{
    bool refused = false;
    for (int i = 0; i < SERVICES_MAX; i++) {
        uint32_t received_before = host->totalReceivedPackets;
        ENetEvent event;
        errno = 0;
        int result = enet_host_service(host, &event, 0);
        // No failure ends the reading. One may be about a single oversized datagram, and a refusal
        // overtakes earlier datagrams, which may say why the server has gone.
        refused |= result < 0 && errno == ECONNREFUSED;
        bool interrupted = result < 0 || (result > 0 && event.type != ENET_EVENT_TYPE_RECEIVE);

        for (bool more = result > 0; more || enet_host_check_events(host, &event) > 0;
             more = false) {
            handler(context, &event);
            if (event.type == ENET_EVENT_TYPE_RECEIVE)
                enet_packet_destroy(event.packet);
        }
        if (!interrupted && host->totalReceivedPackets - received_before < DATAGRAMS_PER_SERVICE)
            break;
    }
    return !refused;
}
