#include "common/base/socket_owner.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// In every network namespace.
#define LOOPBACK_INTERFACE 1
// What a user namespace shows for every user whom it does not map.
#define OVERFLOW_UID 65534

// Describes the socket that is bound to `own` and would receive from `other`.
static bool query_socket(int protocol, struct sockaddr_in own, struct sockaddr_in other,
                         struct inet_diag_msg *found)
{
    // The kernel takes a TCP socket's own address as the source, and a UDP socket's as the
    // destination.
    struct sockaddr_in source = protocol == IPPROTO_TCP ? own : other;
    struct sockaddr_in destination = protocol == IPPROTO_TCP ? other : own;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        {AF_INET, (uint8_t)protocol,
         .id = {.idiag_sport = source.sin_port,
                .idiag_dport = destination.sin_port,
                .idiag_src = {source.sin_addr.s_addr},
                .idiag_dst = {destination.sin_addr.s_addr},
                .idiag_if = LOOPBACK_INTERFACE,
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply = {0};
    struct sockaddr_nl sender = {0};

    int netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (netlink < 0)
        return false;
    // The kernel has answered by the time that send returns. Its reply's attributes are cut off.
    bool ok = send(netlink, &request, sizeof request, 0) == sizeof request &&
              recvfrom(netlink, &reply, sizeof reply, MSG_DONTWAIT, (struct sockaddr *)&sender,
                       &(socklen_t){sizeof sender}) == sizeof reply &&
              sender.nl_pid == 0 && reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(netlink);
    *found = reply.body;
    return ok;
}

static bool namespace_maps_every_user(void)
{
    FILE *map = fopen("/proc/self/uid_map", "re");
    if (!map)
        return false;
    char count[16] = "";
    bool is_whole = fscanf(map, "%*s %*s %15s", count) == 1 && strcmp(count, "4294967295") == 0;
    fclose(map);
    return is_whole;
}

bool socket_owner_find(int protocol, struct sockaddr_in local, struct sockaddr_in peer, uid_t *user)
{
    struct inet_diag_msg found;
    if (ntohl(peer.sin_addr.s_addr) >> 24 != IN_LOOPBACKNET ||
        !query_socket(protocol, peer, local, &found))
        return false;
    // A closed TCP socket lingers without an inode, and is reported as root's. Once it has gone,
    // the lookup finds whoever listens on its port.
    if (found.idiag_inode == 0 || found.idiag_state == TCP_LISTEN)
        return false;
    *user = found.idiag_uid;
    return *user != OVERFLOW_UID || namespace_maps_every_user();
}

bool socket_owner_find_tcp_peer(int descriptor, uid_t *user)
{
    struct sockaddr_in local = {0}, peer = {0};
    return getsockname(descriptor, (struct sockaddr *)&local, &(socklen_t){sizeof local}) == 0 &&
           getpeername(descriptor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0 &&
           socket_owner_find(IPPROTO_TCP, local, peer, user);
}
