// Which user owns the other end of a loopback connection, with real sockets.
#include <arpa/inet.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/socket_owner.h"
#include "tests/unit/support/check.h"

// Only root can give a socket to another user.
static uid_t client_user(void)
{
    return geteuid() == 0 ? 61001 : geteuid();
}

static struct sockaddr_in address_of(int descriptor)
{
    struct sockaddr_in address = {0};
    assert_int_equal(
        getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    return address;
}

static int bound_socket(int type)
{
    int descriptor = socket(AF_INET, type, 0);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    assert_int_equal(bind(descriptor, (struct sockaddr *)&address, sizeof address), 0);
    assert_true(type != SOCK_STREAM || listen(descriptor, 1) == 0);
    return descriptor;
}

static int client_socket(int family, int type)
{
    setfsuid(client_user());
    int descriptor = socket(family, type, 0);
    setfsuid(geteuid());
    return descriptor;
}

static void connect_to(int client, int family, int server)
{
    struct sockaddr_in v4 = address_of(server);
    struct sockaddr_in6 v6 = {AF_INET6, v4.sin_port};
    inet_pton(AF_INET6, "::ffff:127.0.0.1", &v6.sin6_addr);
    assert_int_equal(family == AF_INET ? connect(client, (struct sockaddr *)&v4, sizeof v4)
                                       : connect(client, (struct sockaddr *)&v6, sizeof v6),
                     0);
}

// Closes the client, which has sent the server a datagram.
static void check_udp_client(int server, int client)
{
    struct sockaddr_in peer = {0};
    recvfrom(server, &(char){0}, 1, 0, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    uid_t user = 0;
    assert_true(socket_owner_find(IPPROTO_UDP, address_of(server), peer, &user));
    assert_int_equal(user, client_user());

    // A wildcard socket would match any address with that port.
    struct sockaddr_in remote = {AF_INET, peer.sin_port, {inet_addr("192.0.2.1")}};
    assert_false(socket_owner_find(IPPROTO_UDP, address_of(server), remote, &user));
    close(client);
    assert_false(socket_owner_find(IPPROTO_UDP, address_of(server), peer, &user));
}

TEST(an_unconnected_udp_socket_on_the_wildcard_address_is_found_until_it_closes)
{
    int server = bound_socket(SOCK_DGRAM);
    struct sockaddr_in address = address_of(server);
    for (int reuses_port = 0; reuses_port <= 1; reuses_port++) {
        int client = client_socket(AF_INET, SOCK_DGRAM);
        setsockopt(client, SOL_SOCKET, SO_REUSEPORT, &reuses_port, sizeof reuses_port);
        assert_int_equal(sendto(client, "", 1, 0, (struct sockaddr *)&address, sizeof address), 1);
        check_udp_client(server, client);
    }
    close(server);
}

static const int FAMILIES[] = {AF_INET, AF_INET6};

TEST(a_connected_udp_socket_of_either_family_is_found_until_it_closes)
{
    int server = bound_socket(SOCK_DGRAM);
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        int client = client_socket(FAMILIES[i], SOCK_DGRAM);
        if (client < 0 && FAMILIES[i] == AF_INET6)
            continue;
        connect_to(client, FAMILIES[i], server);
        assert_int_equal(send(client, "", 1, 0), 1);
        check_udp_client(server, client);
    }
    close(server);
}

TEST(a_tcp_socket_of_either_family_is_found_and_is_not_taken_for_roots_once_closed)
{
    int server = bound_socket(SOCK_STREAM);
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        int client = client_socket(FAMILIES[i], SOCK_STREAM);
        if (client < 0 && FAMILIES[i] == AF_INET6)
            continue;
        connect_to(client, FAMILIES[i], server);
        int accepted = accept(server, NULL, NULL);
        uid_t user = 0;
        assert_true(socket_owner_find_tcp_peer(accepted, &user));
        assert_int_equal(user, client_user());
        close(client);
        assert_false(socket_owner_find_tcp_peer(accepted, &user));
        close(accepted);
    }
    close(server);
}

TEST(a_listener_on_the_peers_port_is_not_taken_for_the_peer)
{
    int server = bound_socket(SOCK_STREAM), other = bound_socket(SOCK_STREAM);
    assert_false(
        socket_owner_find(IPPROTO_TCP, address_of(server), address_of(other), &(uid_t){0}));
    close(other);
    close(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            an_unconnected_udp_socket_on_the_wildcard_address_is_found_until_it_closes),
        cmocka_unit_test(a_connected_udp_socket_of_either_family_is_found_until_it_closes),
        cmocka_unit_test(
            a_tcp_socket_of_either_family_is_found_and_is_not_taken_for_roots_once_closed),
        cmocka_unit_test(a_listener_on_the_peers_port_is_not_taken_for_the_peer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
