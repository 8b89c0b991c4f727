#include "tests/unit/support/server_fixture.h"

#include "common/asset/asset_cache.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/store/reader.h"
#include "common/store/store.h"
#include "proto/messages/recording_options.h"
#include "server/core/replay.h"
#include "server/scenario/shipped_scenarios.h"
#include "tests/unit/support/check.h"

static int64_t now_ns(void *fixture)
{
    return ((ServerFixture *)fixture)->now_ns;
}

// The wall clock stands still, at 2026-07-31T13:02:43.221Z.
static int64_t utc_ms(void *fixture)
{
    (void)fixture;
    return 1785502963221;
}

static void random_bytes(void *fixture, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_mix(++((ServerFixture *)fixture)->random_counter);
}

static void read_steps(FixtureClient *client, const Message *message)
{
    bool failed = false;
    Error error;
    for (Cursor entries = cursor_over(message->body, &failed); entries.remaining > 0;
         client->steps++)
        require(step_read(&entries, &client->step, &client->snapshot, &error), "%s", error.message);
}

static void send_packet(void *fixture, void *peer, const Packet *packet)
{
    (void)fixture;
    FixtureClient *client = peer;
    client->packets++;
    packet_delegate_execute(&client->on_packet, packet);
    if (packet->channel == CHANNEL_UNRELIABLE) {
        client->unreliable_packets++;
        client->largest_unreliable_bytes =
            MAX(client->largest_unreliable_bytes, packet->bytes.size);
    }
    const struct {
        const MessageType *type;
        void *body;
    } slots[] = {{&MESSAGE_JOINED, &client->joined},
                 {&MESSAGE_ENDED, &client->ended},
                 {&MESSAGE_CLOSED, &client->closed},
                 {&MESSAGE_GOODBYE, &client->goodbye}};
    Error error;
    Message message;
    require(message_parse(&message, packet->bytes, &error), "%s", error.message);
    if (message_is(&message, &MESSAGE_STEPS))
        read_steps(client, &message);
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (message_is(&message, slots[i].type))
            require(message_read(&message, slots[i].type, slots[i].body, &error), "%s",
                    error.message);
    message_free(&message);
}

static int64_t silence_ns(void *fixture, void *peer)
{
    const FixtureClient *client = peer;
    return client->silent_since_ns ? now_ns(fixture) - client->silent_since_ns : 0;
}

static void set_timeout(void *fixture, void *peer, int timeout_s)
{
    (void)fixture, (void)peer, (void)timeout_s;
}

static void disconnect(void *fixture, void *peer)
{
    (void)fixture;
    ((FixtureClient *)peer)->connection = NULL;
}

static void store(void *fixture, StoreJob *job)
{
    list_append(&((ServerFixture *)fixture)->store_jobs, &job->link);
}

static void capture(void *fixture, CaptureJob *job)
{
    list_append(&((ServerFixture *)fixture)->capture_jobs, &job->link);
}

static void load_record(void *fixture, RecordJob *job)
{
    array_push(&((ServerFixture *)fixture)->record_jobs, job);
}

static void read_ahead(void *fixture, Record *record)
{
    array_push(&((ServerFixture *)fixture)->records_reading, record);
}

static void close_stream(void *fixture, CaptureStream *capture_stream)
{
    list_for_each (job, &((ServerFixture *)fixture)->capture_jobs, CaptureJob, link)
        assert_ptr_not_equal(job->capture_stream, capture_stream);
}

static const Scenario *find_scenario(void *fixture, const char *name, Error *error)
{
    (void)fixture;
    error_set(error, ERROR_INPUT, "there is no scenario '%s'", name);
    return scenario_shipped(name);
}

// The fixture builds no other seeds, so each is the lowest that it knows for its layout.
static bool find_layout_seed(void *fixture, const BuiltLayout *layout, int64_t *layout_seed)
{
    (void)fixture;
    *layout_seed = layout->seed;
    return true;
}

// It claims repeats, so that a query builds its world.
static bool find_repeats(void *fixture, const Scenario *scenario, const char *params,
                         bool *has_repeats)
{
    (void)fixture, (void)scenario, (void)params;
    *has_repeats = true;
    return true;
}

static Asset *supply_script(void *script, const AssetRequest *request, Error *error)
{
    (void)request, (void)error;
    return script;
}

ServerFixture *fixture_create(const char *script)
{
    ServerFixture *fixture = memory_new(1, sizeof *fixture);
    TEXT_COPY(fixture->store, "/tmp/simtrace-fixture-XXXXXX");
    assert_non_null(mkdtemp(fixture->store));
    Error error;
    sqlite3 *database = store_open_for_writing(fixture->store, &error);
    require(database && job_runner_open(&fixture->runner, database, fixture->store, &error) &&
                sql_run(database, "PRAGMA synchronous = OFF", NULL, NULL, &error),
            "%s", error.message);

    Asset *source =
        script ? asset_create((Span){(const uint8_t *)script, strlen(script)}, &error) : NULL;
    fixture->scenario = (Scenario){"rig", "rig.lua", {source, supply_script}};
    ServerConfig config = {script ? &fixture->scenario : scenario_shipped("range"),
                           "",
                           CAPTURE_DEFAULTS,
                           .max_seats = SEATS_DEFAULT,
                           .grace_s = GRACE_DEFAULT_S,
                           STALL_TIMEOUT_DEFAULT_S};
    ServerIo io = {fixture,      now_ns,
                   utc_ms,       random_bytes,
                   send_packet,  set_timeout,
                   silence_ns,   disconnect,
                   store,        capture,
                   close_stream, find_scenario,
                   load_record,  .find_layout_seed = find_layout_seed,
                   find_repeats, read_ahead};
    fixture->server = server_create(&config, &io);
    study_registry_init(&fixture->studies, fixture->server);
    return fixture;
}

void fixture_destroy(ServerFixture *fixture)
{
    fixture->disk_stalled = fixture->workers_stalled = false;
    server_stop(fixture->server, STATUS_COMPLETE);
    fixture_settle(fixture);
    require(server_has_stopped(fixture->server), "the server does not stop");
    server_destroy(fixture->server);
    study_registry_free(&fixture->studies);
    asset_release(fixture->scenario.supply.context);
    job_runner_close(&fixture->runner);
    sqlite3_close(fixture->runner.database);
    folder_remove(fixture->store);
    array_for_each (client, &fixture->clients) {
        snapshot_free(&(*client)->snapshot);
        free(*client);
    }
    array_free(&fixture->clients);
    array_free(&fixture->record_jobs);
    array_free(&fixture->records_reading);
    free(fixture);
}

static bool run_disk(ServerFixture *fixture)
{
    if (fixture->disk_stalled || fixture->store_jobs.count == 0)
        return false;
    List jobs = {0};
    list_splice(&jobs, &fixture->store_jobs);
    if (!fixture->disk_full)
        job_runner_run(&fixture->runner, &jobs);
    for (StoreJob *job; (job = LIST_ITEM(list_pop(&jobs), StoreJob, link));) {
        if (fixture->disk_full)
            job->error = (Error){ERROR_FAILED, "database or disk is full"};
        store_job_delegate_execute(&job->on_done, job);
    }
    return true;
}

static bool run_reads(ServerFixture *fixture)
{
    if (fixture->disk_stalled)
        return false;
    if (fixture->records_reading.count > 0) {
        Record *record = fixture->records_reading.items[--fixture->records_reading.count];
        record_read_next(record);
        record_finish_read(record);
        return true;
    }
    if (fixture->record_jobs.count == 0)
        return false;
    RecordJob *job = fixture->record_jobs.items[--fixture->record_jobs.count];
    ConnectionPool *pool = connection_pool_wrap(fixture->runner.database);
    record_job_run(job, pool);
    connection_pool_release(pool);
    record_job_delegate_execute(&job->on_done, job);
    return true;
}

static bool run_workers(ServerFixture *fixture)
{
    if (fixture->workers_stalled || fixture->capture_jobs.count == 0)
        return false;
    for (CaptureJob *job; (job = LIST_ITEM(list_pop(&fixture->capture_jobs), CaptureJob, link));)
        capture_delegate_execute(&job->on_done,
                                 &(CaptureOutcome){job, {.pixel_hash = 1, .image_bytes = 100}});
    return true;
}

void fixture_settle(ServerFixture *fixture)
{
    while (server_update(fixture->server) <= fixture->now_ns || run_workers(fixture) ||
           run_disk(fixture) || run_reads(fixture))
        continue;
}

void fixture_advance(ServerFixture *fixture, int64_t duration_ns)
{
    int64_t until_ns = fixture->now_ns + duration_ns;
    for (fixture_settle(fixture); fixture->now_ns < until_ns; fixture_settle(fixture)) {
        int64_t due_ns = server_update(fixture->server);
        fixture->now_ns = MIN(due_ns, until_ns);
    }
}

FixtureClient *fixture_dial(ServerFixture *fixture)
{
    FixtureClient *client = memory_new(1, sizeof *client);
    array_push(&fixture->clients, client);
    client->connection = server_connect(fixture->server, client);
    return client;
}

FixtureClient *fixture_connect(ServerFixture *fixture)
{
    FixtureClient *client = fixture_dial(fixture);
    fixture_send(client, &MESSAGE_HELLO,
                 &(Hello){PROTOCOL_VERSION, "rig", PEER_TIMEOUT_DEFAULT_S, .sparse_actors = true});
    return client;
}

static void deliver(FixtureClient *client, Bytes *packet)
{
    require(client->connection, "the server has hung up: %s", client->goodbye.message);
    dispatch_packet(client->connection, bytes_span(packet));
    array_free(packet);
}

void fixture_send(FixtureClient *client, const MessageType *type, const void *body)
{
    Bytes packet = {0};
    message_put(&packet, type, body);
    deliver(client, &packet);
}

void fixture_join(ServerFixture *fixture, FixtureClient *client, SeatNumber seat, Pace pace,
                  bool capture)
{
    fixture_send(client, &MESSAGE_JOIN, &(Join){seat, {.pace = pace}, .capture = capture});
    fixture_settle(fixture);
}

void fixture_send_actions(FixtureClient *client, const ActionRun *run)
{
    Bytes packet = {0};
    message_put_envelope(&packet, &MESSAGE_ACTIONS);
    wire_put_array(&packet, 1);
    action_run_put(&packet, run);
    deliver(client, &packet);
}

void fixture_act(ServerFixture *fixture, FixtureClient *client, SeatNumber seat, int32_t frame,
                 Action action)
{
    fixture_send_actions(client, &(ActionRun){seat, -1, frame, 1, {{action, -1}}});
    fixture_settle(fixture);
}

int64_t fixture_query(const ServerFixture *fixture, const char *sql)
{
    sqlite3_stmt *query;
    require(sqlite3_prepare_v2(fixture->runner.database, sql, -1, &query, NULL) == SQLITE_OK &&
                sqlite3_step(query) == SQLITE_ROW,
            "%s: %s", sql, sqlite3_errmsg(fixture->runner.database));
    int64_t value = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return value;
}

size_t fixture_replay(ServerFixture *fixture, const char *condition)
{
    sqlite3 *database = fixture->runner.database;
    char sql[256];
    TEXT_FORMAT(sql, "SELECT episode_id FROM episodes WHERE %s", condition);
    sqlite3_stmt *ids;
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &ids, NULL), SQLITE_OK);
    ConnectionPool *pool = connection_pool_wrap(database);
    Replay replay = {.unrecorded = !fixture->records_replays};
    while (sqlite3_step(ids) == SQLITE_ROW) {
        ReplayPart part = {0};
        part.verifier.record =
            record_load_episode(pool, (const char *)sqlite3_column_text(ids, 0), &part.error);
        require(part.verifier.record, "%s", part.error.message);
        const EpisodeRow *parent = replay_verifier_parent(&part.verifier);
        if (!replay.match_record)
            replay.match_record = record_load_match(pool, parent, &part.error);
        require(replay.match_record, "%s", part.error.message);
        part.setup = parent->setup;
        array_push(&replay.parts, part);
    }
    sqlite3_finalize(ids);
    connection_pool_release(pool);
    replay_start(&fixture->server->admission, &replay);
    fixture_settle(fixture);
    require(!replay.match && replay.open_seats == 0, "the replay does not finish");
    size_t exact = 0;
    array_for_each (part, &replay.parts)
        exact +=
            part->error.kind == ERROR_NONE && part->verifier.first_divergent_frame < 0 &&
            part->verifier.frames_compared == replay_verifier_parent(&part->verifier)->frame_count;
    replay_free(&replay);
    return exact;
}
