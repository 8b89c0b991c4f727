#include "tests/unit/support/rig.h"

#include "common/asset/holding.h"
#include "common/base/files.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/store/record.h"
#include "common/store/store.h"
#include "proto/recording_options.h"
#include "server/daemon/core/replay.h"
#include "tests/unit/support/check.h"

static int64_t now_ns(void *rig)
{
    return ((Rig *)rig)->now_ns;
}

// The wall clock stands still, at 2026-07-31T13:02:43.221Z.
static int64_t utc_ms(void *rig)
{
    (void)rig;
    return 1785502963221;
}

static void random_bytes(void *rig, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_mix(++((Rig *)rig)->random_counter);
}

static void hear_steps(RigClient *client, const Message *message)
{
    bool failed = false;
    Error error;
    for (Cursor entries = cursor_over(message->body, &failed); entries.remaining > 0;
         client->steps++)
        require(step_read(&entries, &client->step, &client->snapshot, &error), "%s", error.message);
}

static void hear(void *rig, void *peer, const Packet *packet)
{
    (void)rig;
    RigClient *client = peer;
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
        hear_steps(client, &message);
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (message_is(&message, slots[i].type))
            require(message_read(&message, slots[i].type, slots[i].body, &error), "%s",
                    error.message);
    message_free(&message);
}

static int64_t silence_ns(void *rig, void *peer)
{
    const RigClient *client = peer;
    return client->silent_since_ns ? now_ns(rig) - client->silent_since_ns : 0;
}

static void set_timeout(void *rig, void *peer, int timeout_s)
{
    (void)rig, (void)peer, (void)timeout_s;
}

static void hang_up(void *rig, void *peer)
{
    (void)rig;
    ((RigClient *)peer)->connection = NULL;
}

static void store(void *rig, StoreJob *job)
{
    list_append(&((Rig *)rig)->store_jobs, &job->link);
}

static void capture(void *rig, CaptureJob *job)
{
    list_append(&((Rig *)rig)->capture_jobs, &job->link);
}

static void load_record(void *rig, RecordJob *job)
{
    array_push(&((Rig *)rig)->record_jobs, job);
}

static void close_film(void *rig, Film *film)
{
    list_for_each (job, &((Rig *)rig)->capture_jobs, CaptureJob, link)
        assert_ptr_not_equal(job->film, film);
}

static const Scenario *find_scenario(void *rig, const char *name, Error *error)
{
    (void)rig;
    error_set(error, ERROR_INPUT, "there is no scenario '%s'", name);
    return scenario_shipped(name);
}

// The rig builds no other seeds, so each is the lowest that it knows for its layout.
static bool find_layout_seed(void *rig, const BuiltLayout *layout, int64_t *layout_seed)
{
    (void)rig;
    *layout_seed = layout->seed;
    return true;
}

// It claims repeats, so that a query builds its world.
static bool find_repeats(void *rig, const Scenario *scenario, const char *params, bool *has_repeats)
{
    (void)rig, (void)scenario, (void)params;
    *has_repeats = true;
    return true;
}

static Asset *supply_script(void *script, const AssetRequest *request, Error *error)
{
    (void)request, (void)error;
    return script;
}

Rig *rig_create(const char *script)
{
    Rig *rig = memory_new(1, sizeof *rig);
    TEXT_COPY(rig->store, "/tmp/simtrace-rig-XXXXXX");
    assert_non_null(mkdtemp(rig->store));
    Error error;
    sqlite3 *database = store_open_for_writing(rig->store, &error);
    require(database && job_runner_open(&rig->runner, database, rig->store, &error) &&
                sql_run(database, "PRAGMA synchronous = OFF", NULL, NULL, &error),
            "%s", error.message);

    Asset *source =
        script ? asset_create((Span){(const uint8_t *)script, strlen(script)}, &error) : NULL;
    rig->scenario = (Scenario){"rig", "rig.lua", {source, supply_script}};
    ServerConfig config = {script ? &rig->scenario : scenario_shipped("range"),
                           "",
                           CAPTURE_DEFAULTS,
                           .max_seats = SEATS_DEFAULT,
                           .grace_s = GRACE_DEFAULT_S,
                           STALL_TIMEOUT_DEFAULT_S};
    Ports ports = {rig,         now_ns,
                   utc_ms,      random_bytes,
                   hear,        set_timeout,
                   silence_ns,  hang_up,
                   store,       capture,
                   close_film,  find_scenario,
                   load_record, .find_layout_seed = find_layout_seed,
                   find_repeats};
    rig->server = server_create(&config, &ports);
    return rig;
}

void rig_destroy(Rig *rig)
{
    rig->disk_stalled = rig->workers_stalled = false;
    server_stop(rig->server, STATUS_COMPLETE);
    rig_settle(rig);
    require(server_has_stopped(rig->server), "the server does not stop");
    server_destroy(rig->server);
    asset_release(rig->scenario.supply.context);
    job_runner_close(&rig->runner);
    sqlite3_close(rig->runner.database);
    folder_remove(rig->store);
    array_for_each (client, &rig->clients) {
        snapshot_free(&(*client)->snapshot);
        free(*client);
    }
    array_free(&rig->clients);
    array_free(&rig->record_jobs);
    free(rig);
}

static bool run_disk(Rig *rig)
{
    if (rig->disk_stalled || rig->store_jobs.count == 0)
        return false;
    List jobs = {0};
    list_splice(&jobs, &rig->store_jobs);
    if (!rig->disk_full)
        job_runner_run(&rig->runner, &jobs);
    for (StoreJob *job; (job = LIST_ITEM(list_pop(&jobs), StoreJob, link));) {
        if (rig->disk_full)
            job->error = (Error){ERROR_FAILED, "database or disk is full"};
        store_job_delegate_execute(&job->on_done, job);
    }
    return true;
}

static bool run_reads(Rig *rig)
{
    if (rig->disk_stalled || rig->record_jobs.count == 0)
        return false;
    RecordJob *job = rig->record_jobs.items[--rig->record_jobs.count];
    if (record_read_episode(rig->runner.database, job->episode, &job->error))
        record_read_match(rig->runner.database, &job->episode->row, &job->match_record,
                          &job->error);
    record_job_delegate_execute(&job->on_done, job);
    return true;
}

static bool run_workers(Rig *rig)
{
    if (rig->workers_stalled || rig->capture_jobs.count == 0)
        return false;
    for (CaptureJob *job; (job = LIST_ITEM(list_pop(&rig->capture_jobs), CaptureJob, link));)
        capture_delegate_execute(&job->on_done,
                                 &(CaptureOutcome){job, {.pixel_hash = 1, .image_bytes = 100}});
    return true;
}

void rig_settle(Rig *rig)
{
    while (server_update(rig->server) <= rig->now_ns || run_workers(rig) || run_disk(rig) ||
           run_reads(rig))
        continue;
}

void rig_advance(Rig *rig, int64_t duration_ns)
{
    int64_t until_ns = rig->now_ns + duration_ns;
    for (rig_settle(rig); rig->now_ns < until_ns; rig_settle(rig)) {
        int64_t due_ns = server_update(rig->server);
        rig->now_ns = MIN(due_ns, until_ns);
    }
}

RigClient *rig_dial(Rig *rig)
{
    RigClient *client = memory_new(1, sizeof *client);
    array_push(&rig->clients, client);
    client->connection = connection_open(rig->server, client);
    return client;
}

RigClient *rig_connect(Rig *rig)
{
    RigClient *client = rig_dial(rig);
    rig_send(client, &MESSAGE_HELLO, &(Hello){PROTOCOL_VERSION, "rig", PEER_TIMEOUT_DEFAULT_S});
    return client;
}

static void deliver(RigClient *client, Bytes *packet)
{
    require(client->connection, "the server has hung up: %s", client->goodbye.message);
    connection_receive(client->connection, bytes_span(packet));
    array_free(packet);
}

void rig_send(RigClient *client, const MessageType *type, const void *body)
{
    Bytes packet = {0};
    message_put(&packet, type, body);
    deliver(client, &packet);
}

void rig_join(Rig *rig, RigClient *client, SeatNumber seat, Pace pace, bool capture)
{
    rig_send(client, &MESSAGE_JOIN, &(Join){seat, {.pace = pace}, capture});
    rig_settle(rig);
}

void rig_send_actions(RigClient *client, const ActionRun *run)
{
    Bytes packet = {0};
    message_put_envelope(&packet, &MESSAGE_ACTIONS);
    wire_put_array(&packet, 1);
    action_run_put(&packet, run);
    deliver(client, &packet);
}

void rig_act(Rig *rig, RigClient *client, SeatNumber seat, int32_t frame, Action action)
{
    rig_send_actions(client, &(ActionRun){seat, -1, frame, 1, {{action, -1}}});
    rig_settle(rig);
}

int64_t rig_query(const Rig *rig, const char *sql)
{
    sqlite3_stmt *query;
    require(sqlite3_prepare_v2(rig->runner.database, sql, -1, &query, NULL) == SQLITE_OK &&
                sqlite3_step(query) == SQLITE_ROW,
            "%s: %s", sql, sqlite3_errmsg(rig->runner.database));
    int64_t value = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return value;
}

size_t rig_replay(Rig *rig, const char *condition)
{
    sqlite3 *database = rig->runner.database;
    char sql[256];
    TEXT_FORMAT(sql, "SELECT episode_id FROM episodes WHERE %s", condition);
    sqlite3_stmt *ids;
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &ids, NULL), SQLITE_OK);
    Replay replay = {.unrecorded = !rig->records_replays};
    while (sqlite3_step(ids) == SQLITE_ROW) {
        ReplayPart part = {0};
        Episode *record = &part.audit.record;
        TEXT_COPY(record->row.episode_id, (const char *)sqlite3_column_text(ids, 0));
        require(record_read_episode(database, record, &part.error) &&
                    (replay.parts.count > 0 ||
                     record_read_match(database, &record->row, &replay.match_record, &part.error)),
                "%s", part.error.message);
        part.setup = record->row.setup;
        array_push(&replay.parts, part);
    }
    sqlite3_finalize(ids);
    replay_start(rig->server, &replay);
    rig_settle(rig);
    require(!replay.match && replay.open_seats == 0, "the replay does not finish");
    size_t exact = 0;
    array_for_each (part, &replay.parts)
        exact += part->error.kind == ERROR_NONE && part->audit.first_divergent_frame < 0 &&
                 part->audit.frames_compared == part->audit.record.row.frame_count;
    replay_free(&replay);
    return exact;
}
