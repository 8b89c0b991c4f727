// What a server saves and restores, and the Lua arena behind it. tests/python has the futures.
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/script/sandbox/pool.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

static const char DICE[] =
    "function Build(World)\n"
    "  World:AddStart(FVector.new(0, 0, 96))\n"
    "  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(900, 900, 20) }\n"
    "end\n"
    "function Tick() GameMode:AddReward(World:GetPawns()[1], math.random()) end";

static ServerFixture *create_unrecorded(void)
{
    ServerFixture *fixture = fixture_create(DICE);
    fixture->server->config.unrecorded = true;
    return fixture;
}

static FixtureClient *join_and_save(ServerFixture *fixture, int match_size)
{
    FixtureClient *client = fixture_connect(fixture);
    fixture_send(client, &MESSAGE_JOIN,
                 &(Join){1, {.pace = PACE_LOCKSTEP}, .match_size = match_size});
    fixture_settle(fixture);
    fixture_send(client, &MESSAGE_SAVE, &(SaveState){7, 1});
    return client;
}

// Returns whether the server did.
static bool restore(ServerFixture *fixture, FixtureClient *client, RestoreState request)
{
    fixture_send(client, &MESSAGE_RESTORE, &request);
    fixture_settle(fixture);
    return client->closed.seat < request.first_seat || !text_equal(client->closed.code, "no_state");
}

TEST(a_state_is_restored_only_for_its_own_connection_once_its_world_is_free)
{
    ServerFixture *fixture = create_unrecorded();
    FixtureClient *client = join_and_save(fixture, 1), *other = fixture_connect(fixture);
    fixture_act(fixture, client, 1, 0, (Action){0});
    Step first = client->step;
    assert_false(restore(fixture, client, (RestoreState){7, 2, 1}));
    fixture_send(client, &MESSAGE_ABORT, &(Abort){1});
    assert_false(restore(fixture, other, (RestoreState){7, 1, 1}));
    assert_false(restore(fixture, client, (RestoreState){8, 3, 1}));
    assert_false(restore(fixture, client, (RestoreState){7, 4, 2}));

    assert_true(restore(fixture, client, (RestoreState){7, 6, 1}));
    fixture_act(fixture, client, 6, 0, (Action){0});
    assert_int_equal(client->step.seat, 6);
    assert_true(first.reward > 0 && client->step.state_hash == first.state_hash);

    fixture_send(client, &MESSAGE_RESTORE, &(RestoreState){7, 6, 1});
    assert_string_equal(client->goodbye.code, "out_of_order");
    fixture_settle(fixture);
    assert_int_equal(fixture->server->matches.saved_bytes, 0);
    assert_int_equal(fixture->server->matches.all.count, 0);
    fixture_destroy(fixture);
}

TEST(a_match_with_another_connections_seat_is_not_saved)
{
    ServerFixture *fixture = create_unrecorded();
    FixtureClient *first = join_and_save(fixture, 2), *second = join_and_save(fixture, 2);
    assert_int_equal(first->connection->saved_states.count, 1);
    assert_int_equal(second->connection->saved_states.count, 0);
    // The first was alone then, but its restore must not take the world from the second.
    fixture_send(first, &MESSAGE_ABORT, &(Abort){1});
    assert_false(restore(fixture, first, (RestoreState){7, 2, 1}));
    fixture_destroy(fixture);
}

TEST(saving_without_end_stays_within_the_limit_and_is_no_flood)
{
    ServerFixture *fixture = create_unrecorded();
    Server *server = fixture->server;
    server->saved_states.max_bytes = 1024 * 1024;
    server->config.max_seats = 1;
    FixtureClient *client = join_and_save(fixture, 1);
    for (int64_t number = 8; number < MESSAGES_BURST + 100; number++) {
        fixture_send(client, &MESSAGE_SAVE, &(SaveState){number, 1});
        assert_in_range(server->matches.saved_bytes, 1, server->saved_states.max_bytes);
    }
    assert_non_null(client->connection);
    fixture_destroy(fixture);
}

typedef struct Block {
    uint8_t *start;
    size_t size;
    uint8_t fill;
} Block;

static void churn(Pool *pool, Block *blocks, size_t count, Random *random)
{
    for (int turn = 0; turn < 2000; turn++) {
        Block *block = &blocks[random_next(random) % count];
        size_t size = 1 + random_next(random) % ((size_t)2 << random_next(random) % 16);
        block->start = pool_resize(pool, block->start, block->size, size);
        *block = (Block){block->start, size, (uint8_t)turn};
        memset(block->start, block->fill, size);
    }
}

TEST(an_arena_comes_back_as_it_was_saved_and_cannot_be_saved_while_it_overflows)
{
    Pool *pool = memory_new(1, sizeof *pool);
    pool->is_savable = true;
    Random random = random_seeded(1, 0);
    Block blocks[100] = {0}, saved[100];
    churn(pool, blocks, COUNT_OF(blocks), &random);
    memcpy(saved, blocks, sizeof saved);
    PoolCopy *copy = pool_save(pool);
    churn(pool, blocks, COUNT_OF(blocks), &random);

    size_t too_large = POOL_BYTES << POOL_REGIONS_MAX;
    void *outside = pool_resize(pool, NULL, 0, too_large);
    churn(pool, blocks, COUNT_OF(blocks), &random);
    assert_null(pool_save(pool));
    pool_free(pool, outside, too_large);

    pool_restore(pool, copy);
    for (const Block *block = saved; block < saved + COUNT_OF(saved); block++)
        for (size_t i = 0; i < block->size; i++)
            require(block->start[i] == block->fill, "a block of %zu bytes changed", block->size);
    free(copy);
    pool_free_regions(pool, 0);
    free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_state_is_restored_only_for_its_own_connection_once_its_world_is_free),
        cmocka_unit_test(a_match_with_another_connections_seat_is_not_saved),
        cmocka_unit_test(saving_without_end_stays_within_the_limit_and_is_no_flood),
        cmocka_unit_test(
            an_arena_comes_back_as_it_was_saved_and_cannot_be_saved_while_it_overflows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
