// Whatever happens to a match, in whatever order, each episode that is stored replays and draws.
#include "common/asset/asset_cache.h"
#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

#define HISTORIES 8
#define HAPPENINGS 300
#define PLAYERS 5
#define EDITED_RECORDS 60

// Every coming and going leaves a mark, so that one out of place changes the hashes.
#define WORLD(step_cm)                                                                        \
    "local function mark()\n"                                                                 \
    "  return World:SpawnBox{Location = FVector.new(math.random(900), 900, 0),\n"             \
    "                        Size = FVector.new(9, 9, 9)}\n"                                  \
    "end\n"                                                                                   \
    "function Build(World)\n"                                                                 \
    "  World:SpawnBox{Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20)}" \
    "  World:AddStart(FVector.new(-60, 0, 96), 0)\n"                                          \
    "  World:AddStart(FVector.new(60, 0, 96), 180)\n"                                         \
    "  World:SetTimeLimit(2)\n"                                                               \
    "  World.Data.Mover = mark()\n"                                                           \
    "end\n"                                                                                   \
    "function BeginPlay()\n"                                                                  \
    "  World.OnPawnSpawned:Add(function(pawn)\n"                                              \
    "    GameMode:RecordEvent('came', {mark = mark()}, pawn)\n"                               \
    "  end)\n"                                                                                \
    "  World.OnPawnEnded:Add(function() GameMode:RecordEvent('went', {mark = mark()}) end)\n" \
    "end\n"                                                                                   \
    "function Tick() World.Data.Mover:AddWorldLocation(FVector.new(" step_cm ", 0, 0)) end\n" \
    "function CheckEnd() return math.random(80) == 1 and 'fell' end"

static const char *const SCRIPTS[] = {WORLD("1"), WORLD("-2")};

typedef struct History {
    ServerFixture *fixture;
    Random random;
    Pace pace;
    FixtureClient *players[PLAYERS];
} History;

static int below(History *history, int64_t count)
{
    return (int)(random_next(&history->random) % (uint64_t)count);
}

// Returns false if there is none.
static bool choose_episode(History *history, Join *join)
{
    sqlite3_stmt *query;
    sqlite3_prepare_v2(history->fixture->runner.database,
                       "SELECT episode_id, frame_count FROM episodes WHERE status != 'recording' "
                       "ORDER BY episode_key DESC LIMIT 1 OFFSET ?",
                       -1, &query, NULL);
    sqlite3_bind_int(query, 1, below(history, 3));
    bool found = sqlite3_step(query) == SQLITE_ROW;
    if (found) {
        TEXT_COPY(join->from_episode_id, (const char *)sqlite3_column_text(query, 0));
        join->from_frame = below(history, sqlite3_column_int(query, 1) + 1);
    }
    sqlite3_finalize(query);
    return found;
}

static FixtureClient *arrive(History *history)
{
    Join join = {1, {.pace = history->pace}, .capture = below(history, 2)};
    if (below(history, 3) > 0 || !choose_episode(history, &join))
        TEXT_COPY(join.setup.match_name, "yard");
    FixtureClient *client = fixture_connect(history->fixture);
    fixture_send(client, &MESSAGE_JOIN, &join);
    return client;
}

static void act(History *history, FixtureClient *client)
{
    if (!client || client->steps == 0)
        return;
    int32_t seen = client->snapshot.world_frame;
    ActionRun run = {1, seen, client->step.sim_frame + 1, 1 + below(history, 3)};
    for (int i = 0; i < run.count; i++) {
        run.inputs[i].action = (Action){.move_forward = (float)below(history, 3) - 1};
        run.inputs[i].action.fire = below(history, 3) == 0;
        run.inputs[i].seen_world_frame = seen - below(history, MIN(seen + 2, 30));
    }
    fixture_send_actions(client, &run);
}

static void reconnect(History *history, FixtureClient **player)
{
    Resume resume = {1};
    TEXT_COPY(resume.token, (*player)->joined.token);
    server_disconnect((*player)->connection);
    *player = below(history, 2) ? fixture_connect(history->fixture) : NULL;
    if (*player)
        fixture_send(*player, &MESSAGE_RESUME, &resume);
}

static void reload(History *history)
{
    const char *script = SCRIPTS[below(history, 2)];
    Asset *source = asset_create((Span){(const uint8_t *)script, strlen(script)}, &(Error){0});
    match_set_reload_script(&history->fixture->server->matches, &history->fixture->scenario,
                            "rig.lua", source);
    asset_release(source);
}

static void random_event(History *history)
{
    ServerFixture *fixture = history->fixture;
    FixtureClient **player = &history->players[below(history, PLAYERS)];
    int lot = below(history, 100);
    if (!*player || (*player)->closed.code[0]) {
        *player = arrive(history);
    } else if (lot < 5) {
        fixture_send(*player, &MESSAGE_ABORT, &(Abort){1});
    } else if (lot < 9) {
        reconnect(history, player);
    } else if (lot < 12) {
        reload(history);
    } else if (lot < 22) {
        fixture->disk_stalled = below(history, 3) == 0;
        fixture->workers_stalled = below(history, 4) == 0;
        fixture->disk_full = below(history, 8) == 0;
    } else if (lot < 28) {
        fixture_advance(fixture, history->pace == PACE_LOCKSTEP ? 3 * NS_PER_S : NS_PER_S / 3);
    } else {
        for (int i = 0; i < PLAYERS; i++)
            if (below(history, 20) > 0)
                act(history, history->players[i]);
    }
    if (below(history, 3) > 0)
        fixture_advance(fixture, NS_PER_S / 30);
}

static void kick_all_clients(ServerFixture *fixture)
{
    list_for_each (connection, &fixture->server->connections.all, Connection, link)
        server_kick(connection, "stopping", "");
    fixture->disk_stalled = fixture->workers_stalled = fixture->disk_full = false;
    fixture_advance(fixture, (GRACE_DEFAULT_S + 1) * NS_PER_S);
    assert_int_equal(fixture->server->matches.all.count + fixture->server->matches.seats.count, 0);
    assert_int_equal(
        fixture_query(fixture, "SELECT count(*) FROM episodes WHERE status = 'recording'"), 0);
}

// Replays each episode whose key is above `after`, alone. Returns the highest key.
static int64_t replay_each(ServerFixture *fixture, int64_t after, int seed)
{
    int64_t last = fixture_query(fixture, "SELECT max(episode_key) FROM episodes");
    for (int64_t key = after + 1; key <= last; key++) {
        char condition[64], count[128];
        TEXT_FORMAT(condition, "episode_key = %d", (int)key);
        TEXT_FORMAT(count, "SELECT count(*) FROM episodes WHERE %s", condition);
        require(!fixture_query(fixture, count) || fixture_replay(fixture, condition) == 1,
                "in history %d, episode %d does not replay", seed, (int)key);
    }
    return last;
}

// A replay's match has made them afresh, so it shows what its parent's must hold.
static const char ACTOR_ROWS_MISSING[] =
    "SELECT count(*) FROM episodes AS again JOIN actor_frames AS a USING (match_id) "
    "JOIN episodes AS parent ON parent.episode_id = again.parent_episode_id "
    "WHERE again.mode = 'input_replay' AND NOT EXISTS (SELECT 1 FROM actor_frames AS b WHERE "
    "(b.match_id, b.world_frame, b.actor_id, b.x_cm) = "
    "(parent.match_id, a.world_frame, a.actor_id, a.x_cm))";

TEST(every_stored_episode_of_a_random_history_replays_and_so_does_its_replay)
{
    int64_t branches = 0, latecomers = 0, cut_short = 0, reloads = 0;
    for (int seed = 0; seed < HISTORIES; seed++) {
        History history = {fixture_create(SCRIPTS[0]), random_seeded((uint64_t)seed, 0),
                           seed % 2 ? PACE_REALTIME : PACE_LOCKSTEP};
        ServerFixture *fixture = history.fixture;
        for (int i = 0; i < HAPPENINGS; i++)
            random_event(&history);
        kick_all_clients(fixture);
        branches += fixture_query(fixture, "SELECT count(*) FROM episodes WHERE branch_frame > 0");
        latecomers +=
            fixture_query(fixture, "SELECT count(*) FROM episodes WHERE first_world_frame > 0");
        cut_short +=
            fixture_query(fixture, "SELECT count(*) FROM episodes WHERE status = 'incomplete'");
        reloads += fixture_query(fixture, "SELECT count(*) FROM influences WHERE kind = 'reload'");
        assert_int_equal(fixture_query(fixture, "SELECT sum(script_errors) FROM episodes"), 0);

        fixture->records_replays = true;
        int64_t last_original = replay_each(fixture, 0, seed);
        assert_int_equal(fixture_query(fixture, ACTOR_ROWS_MISSING), 0);
        fixture->records_replays = false;
        assert_true(replay_each(fixture, last_original, seed) > last_original);
        fixture_destroy(fixture);
    }
    assert_true(branches > 0 && latecomers > 0 && cut_short > 0 && reloads > 0);
}

static void edit_record(History *history)
{
    static const char *const EDITS[] = {
        "UPDATE OR IGNORE influences SET pawn = ?1 WHERE sequence % 7 = ?2",
        "UPDATE OR IGNORE influences SET world_frame = ?1 % 300 WHERE sequence % 7 = ?2",
        "UPDATE OR IGNORE influences SET kind = 'join' WHERE sequence % 7 = ?2",
        "UPDATE OR IGNORE influences SET kind = 'halt' WHERE sequence % 7 = ?2",
        "DELETE FROM influences WHERE sequence % 7 = ?2",
        "UPDATE OR IGNORE action_data SET pawn = ?1 WHERE world_frame % 7 = ?2",
        "UPDATE OR IGNORE action_data SET seen_world_frame = ?1 WHERE world_frame % 7 = ?2",
        "DELETE FROM action_data WHERE pawn = ?2",
        "UPDATE OR IGNORE episodes SET pawn = ?1 WHERE episode_key % 7 = ?2",
    };
    static const int VALUES[] = {INT32_MIN, -1, 0, 1, 2, 63, 64, INT32_MAX};
    sqlite3_stmt *edit;
    assert_int_equal(sqlite3_prepare_v2(history->fixture->runner.database,
                                        EDITS[below(history, COUNT_OF(EDITS))], -1, &edit, NULL),
                     SQLITE_OK);
    sqlite3_bind_int(edit, 1, VALUES[below(history, COUNT_OF(VALUES))]);
    sqlite3_bind_int(edit, 2, below(history, 7));
    assert_int_equal(sqlite3_step(edit), SQLITE_DONE);
    sqlite3_finalize(edit);
}

TEST(a_replay_or_a_branch_of_an_edited_record_comes_to_an_end)
{
    History history = {fixture_create(SCRIPTS[0]), random_seeded(0, 1), PACE_LOCKSTEP};
    ServerFixture *fixture = history.fixture;
    for (int i = 0; i < HAPPENINGS / 3; i++)
        random_event(&history);
    kick_all_clients(fixture);
    const char *const of_first_match = "match_id = (SELECT min(match_id) FROM episodes)";
    size_t whole = fixture_replay(fixture, of_first_match), noticed = 0;
    for (int i = 0; i < EDITED_RECORDS; i++) {
        sqlite3_exec(fixture->runner.database, "BEGIN", NULL, NULL, NULL);
        edit_record(&history);
        edit_record(&history);
        noticed += fixture_replay(fixture, of_first_match) < whole;

        Join join = {1};
        assert_true(choose_episode(&history, &join));
        FixtureClient *client = fixture_connect(fixture);
        fixture_send(client, &MESSAGE_JOIN, &join);
        fixture->disk_full = true; // so that the edits can be undone
        fixture_settle(fixture);
        assert_true(client->steps > 0 || client->closed.code[0]);
        sqlite3_exec(fixture->runner.database, "ROLLBACK", NULL, NULL, NULL);
        kick_all_clients(fixture);
    }
    assert_true(noticed > 0);
    fixture_destroy(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stored_episode_of_a_random_history_replays_and_so_does_its_replay),
        cmocka_unit_test(a_replay_or_a_branch_of_an_edited_record_comes_to_an_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
