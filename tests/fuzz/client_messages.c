// What two clients send to the server's core, while a third plays an episode that must come to no
// harm. A part of one byte is something that happens to them. The texts $token, $episode and $asset
// stand for the latest that either was given.
#include "common/asset/asset_cache.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/session/user.h"
#include "server/study/participant.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/server_fixture.h"

#define PARTS_MAX 64
#define USES_OF_A_STORE 100

static const char SCRIPT[] =
    "function Build(World, seed, params)\n"
    "  World:AddStart(FVector(0, 0, 96)) World:AddStart(FVector(200, 0, 96), 180)\n"
    "  World:SetTimeLimit(0.5)\n"
    "  World:SpawnBox{ Location = FVector(0, 0, -50), Size = FVector(900, 900, 100),\n"
    "                  Texture = params.textured and 'a.png' or nil }\n"
    "  target = World:SpawnTarget{ Location = FVector(400, 0, 150) }\n"
    "end\n"
    "function Tick() target:AddWorldLocation(FVector(0, 1, 0)) GameMode:RecordEvent('t', {}) end\n";
static const uint8_t TEXTURE[] = "\0STtexr\1\1\0\0\0\1\0\0\0rgb";

typedef struct Session {
    ServerFixture *fixture;
    AssetSupply script;
    Asset *texture;
    FixtureClient *clients[2], *bystander;
    int turn;
    Joined joined;
    User user;    // once it has a name, new connections are this participant's
    bool is_busy; // the server is not updated between packets
    bool was_refused;
} Session;

static Asset *supply(void *object, const AssetRequest *request, Error *error)
{
    Session *session = object;
    return request->kind == ASSET_TEXTURE
               ? session->texture
               : session->script.open(session->script.context, request, error);
}

static void fill_in(Bytes *packet, const char *name, const char *value)
{
    char packed_name[32];
    Bytes packed_value = {0};
    TEXT_FORMAT(packed_name, "%c%s", 0xa0 | (int)strlen(name), name);
    wire_put_text(&packed_value, value);
    Bytes filled = fuzz_replace(bytes_span(packet), packed_name, bytes_span(&packed_value));
    array_free(&packed_value);
    array_free(packet);
    *packet = filled;
}

static void send_part(Session *session, Span part)
{
    FixtureClient **client = &session->clients[session->turn];
    if (!*client || !(*client)->connection) {
        *client = fixture_dial(session->fixture);
        if (session->user.name[0])
            connection_set_user((*client)->connection, &session->user);
    }
    Bytes packet = {0};
    bytes_append(&packet, part.data, part.size);
    fill_in(&packet, "$token", session->joined.token);
    fill_in(&packet, "$episode", session->joined.episode_id);
    fill_in(&packet, "$asset", session->texture->id);
    (*client)->joined = (Joined){0};
    dispatch_packet((*client)->connection, bytes_span(&packet));
    array_free(&packet);
    if (!session->is_busy)
        fixture_settle(session->fixture);
    if ((*client)->joined.token[0])
        session->joined = (*client)->joined;
    session->was_refused |=
        !(*client)->connection || ((*client)->closed.code[0] && !(*client)->closed.episode_id[0]);
}

static void enrol(Session *session)
{
    ServerFixture *fixture = session->fixture;
    Study study = {.setup = {"rig"},
                   .scenario_path = "rig.lua",
                   .retries = 1,
                   .instructions = text_duplicate("Play."),
                   .consent = text_duplicate("May we?"),
                   .sim_version = SIM_VERSION,
                   .render_version = RENDER_VERSION};
    study.decline_text = text_duplicate("");
    TEXT_COPY(study.platform_id_key, "id");
    TEXT_FORMAT(study.name, "study-%d",
                (int)fixture_query(fixture, "SELECT count(*) FROM studies"));
    array_push(&study.files,
               (StudyFile){{ASSET_SCRIPT, "rig.lua"}, asset_hold(session->script.context)});
    array_push(&study.seeds, 1);
    ParticipantRow row = {0};
    TEXT_COPY(row.study, study.name);
    TEXT_COPY(row.name, study.name);
    TEXT_COPY(row.completion_code, study.name);
    array_push(&row.seeds, 1);
    Error error = {0};
    fuzz_require(study_insert(fixture->runner.database, &study, &error) &&
                 participant_insert(fixture->runner.database, &row, &error));
    session->user = (User){.max_seats = 2};
    TEXT_COPY(session->user.name, row.name);
    study_registry_add(&fixture->studies, &study);
    participant_add(&fixture->studies, &row);
}

static void happen(Session *session, uint8_t event)
{
    ServerFixture *fixture = session->fixture;
    FixtureClient *client = session->clients[session->turn];
    if (event == 's') {
        session->turn = !session->turn;
    } else if (event == 'x' && client && client->connection) {
        server_disconnect(client->connection);
        client->connection = NULL;
    } else if (event == 'p' && !session->user.name[0]) {
        enrol(session);
    } else if (event == 'b') {
        session->is_busy = !session->is_busy;
    } else if (event == 'd') {
        fixture->disk_stalled = !fixture->disk_stalled;
    } else if (event == 'j') {
        fixture->server->join_queue.joining_ns = NS_PER_S; // so that joins wait their turn
    } else if (event == 'c') {
        fixture->workers_stalled = !fixture->workers_stalled;
    } else {
        fixture_advance(fixture, event == 'W' ? 6 * NS_PER_S : 40 * NS_PER_MS);
    }
}

static void finish_bystander(const Session *session)
{
    ServerFixture *fixture = session->fixture;
    fixture->disk_stalled = fixture->workers_stalled = false;
    fixture_act(fixture, session->bystander, 1, 0, (Action){.move_forward = 1});
    fixture_send(session->bystander, &MESSAGE_ABORT, &(Abort){1});
    fixture_settle(fixture);
    const Closed *closed = &session->bystander->closed;
    fuzz_require(text_equal(closed->code, "saved") && closed->frame_count == 1);
}

// A server that knows nothing. Making a store takes longer than all the rest, so one serves many.
static ServerFixture *fresh_fixture(void)
{
    static ServerFixture *fixture;
    static int uses;
    if (fixture && ++uses % USES_OF_A_STORE == 0) {
        fixture_destroy(fixture);
        fixture = NULL;
    }
    if (!fixture)
        return fixture = fixture_create(SCRIPT);
    Server *stopped = fixture->server;
    fixture->server = server_create(&stopped->config, &stopped->io);
    fixture->server->recording_context.stamp_ms =
        stopped->recording_context.stamp_ms + 1; // for new episode ids
    server_destroy(stopped);
    study_registry_free(&fixture->studies);
    study_registry_init(&fixture->studies, fixture->server);
    return fixture;
}

bool fuzz_one(Span input)
{
    ServerFixture *fixture = fresh_fixture();
    Session session = {fixture, fixture->scenario.supply,
                       asset_create((Span){TEXTURE, sizeof TEXTURE - 1}, &(Error){0})};
    fixture->scenario.supply = (AssetSupply){&session, supply};
    session.bystander = fixture_connect(fixture);
    fixture_join(fixture, session.bystander, 1, PACE_LOCKSTEP, false);

    Span part;
    for (int i = 0; i < PARTS_MAX && fuzz_next_part(&input, &part); i++) {
        if (part.size == 1)
            happen(&session, part.data[0]);
        else
            send_part(&session, part);
    }
    finish_bystander(&session);
    server_stop(fixture->server, STATUS_COMPLETE);
    fixture_settle(fixture);
    fuzz_require(server_has_stopped(fixture->server) && session.user.seats == 0);
    fuzz_require(
        fixture_query(fixture, "SELECT count(*) FROM episodes WHERE status = 'recording'") == 0);
    fixture->scenario.supply = session.script;
    asset_release(session.texture);
    return !session.was_refused;
}
