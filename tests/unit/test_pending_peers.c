#include "proto/wire/limits.h"
#include "server/net/pending_peers.h"
#include "tests/unit/support/check.h"

#define CROWD 1000

static PendingPeer pending_peers[CROWD];

// The peer at time 0 is alone at its address. Those after it come from `hosts` others in turn.
static size_t choose_among(uint32_t hosts)
{
    for (uint32_t i = 0; i < CROWD; i++)
        pending_peers[i] = (PendingPeer){.host = i ? 1 + i % hosts : 0, .since_ns = i};
    return pending_peers_choose(pending_peers, CROWD);
}

// Checks that those who stay are the newest, and the lone peer if it is expected.
static void assert_newest_stay(size_t kept, size_t lone)
{
    size_t found = 0;
    for (size_t i = 0; i < kept; i++) {
        found += pending_peers[i].host == 0;
        assert_true(pending_peers[i].host == 0 ||
                    (size_t)pending_peers[i].since_ns >= CROWD - kept + lone);
    }
    assert_int_equal(found, lone);
}

TEST(one_address_keeps_only_its_newest_peers)
{
    assert_int_equal(choose_among(1), PENDING_PEERS_PER_ADDRESS_MAX + 1);
    assert_newest_stay(PENDING_PEERS_PER_ADDRESS_MAX + 1, 1);
}

TEST(a_flood_from_fewer_addresses_than_slots_cannot_push_out_a_lone_peer)
{
    for (uint32_t hosts = 4; hosts < PENDING_PEERS_MAX; hosts++) {
        assert_int_equal(choose_among(hosts), PENDING_PEERS_MAX);
        assert_newest_stay(PENDING_PEERS_MAX, 1);
    }
}

TEST(among_more_addresses_than_slots_the_newest_stay)
{
    assert_int_equal(choose_among(CROWD), PENDING_PEERS_MAX);
    assert_newest_stay(PENDING_PEERS_MAX, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_address_keeps_only_its_newest_peers),
        cmocka_unit_test(a_flood_from_fewer_addresses_than_slots_cannot_push_out_a_lone_peer),
        cmocka_unit_test(among_more_addresses_than_slots_the_newest_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
