// Asks the kernel, through sock_diag(7), which user owns the other end of a loopback connection.
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/types.h>

// Finds the owner of the socket that receives what `local` sends to `peer`. That socket may be
// bound to the wildcard address, or be an IPv6 one that carries IPv4. `protocol` is IPPROTO_UDP or
// IPPROTO_TCP.
//
// False if the peer is not on loopback, its socket is closed, its owner has no id in this user
// namespace, or the kernel does not answer.
bool socket_owner_find(int protocol, struct sockaddr_in local, struct sockaddr_in peer,
                       uid_t *user);

// The same for the peer of an accepted TCP connection.
bool socket_owner_find_tcp_peer(int descriptor, uid_t *user);
