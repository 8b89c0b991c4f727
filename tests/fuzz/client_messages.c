// What two clients send to the server's core, while a third plays an episode that must come to no
// harm. A part of one byte is something that happens to them. The texts $token, $episode and $asset
// stand for the latest that either was given.
#include "common/asset/holding.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/daemon/core/guest.h"
#include "server/daemon/core/participant.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/rig.h"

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
    Rig *rig;
    AssetSupply script;
    Asset *texture;
    RigClient *clients[2], *bystander;
    int turn;
    Joined joined;
    Guest guest;  // once it has a name, new connections are this participant's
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
    RigClient **client = &session->clients[session->turn];
    if (!*client || !(*client)->connection) {
        *client = rig_dial(session->rig);
        if (session->guest.name[0])
            guest_take_connection(&session->guest, (*client)->connection);
    }
    Bytes packet = {0};
    bytes_append(&packet, part.data, part.size);
    fill_in(&packet, "$token", session->joined.token);
    fill_in(&packet, "$episode", session->joined.episode_id);
    fill_in(&packet, "$asset", session->texture->id);
    (*client)->joined = (Joined){0};
    connection_receive((*client)->connection, bytes_span(&packet));
    array_free(&packet);
    if (!session->is_busy)
        rig_settle(session->rig);
    if ((*client)->joined.token[0])
        session->joined = (*client)->joined;
    session->was_refused |=
        !(*client)->connection || ((*client)->closed.code[0] && !(*client)->closed.episode_id[0]);
}

static void enrol(Session *session)
{
    Rig *rig = session->rig;
    Study study = {.setup = {"rig"},
                   .scenario_path = "rig.lua",
                   .retries = 1,
                   .instructions = text_duplicate("Play."),
                   .consent = text_duplicate("May we?"),
                   .sim_version = SIM_VERSION};
    TEXT_FORMAT(study.name, "study-%d", (int)rig_query(rig, "SELECT count(*) FROM studies"));
    array_push(&study.files,
               (StudyFile){{ASSET_SCRIPT, "rig.lua"}, asset_hold(session->script.context)});
    array_push(&study.seeds, 1);
    ParticipantRow row = {0};
    TEXT_COPY(row.study, study.name);
    TEXT_COPY(row.name, study.name);
    TEXT_COPY(row.completion_code, study.name);
    array_push(&row.seeds, 1);
    Error error = {0};
    fuzz_require(study_insert(rig->runner.database, &study, &error) &&
                 participant_insert(rig->runner.database, &row, &error));
    session->guest = (Guest){.max_seats = 2};
    TEXT_COPY(session->guest.name, row.name);
    study_offer(rig->server, &study);
    participant_add(rig->server, &row);
}

static void happen(Session *session, uint8_t event)
{
    Rig *rig = session->rig;
    RigClient *client = session->clients[session->turn];
    if (event == 's') {
        session->turn = !session->turn;
    } else if (event == 'x' && client && client->connection) {
        connection_lost(client->connection);
        client->connection = NULL;
    } else if (event == 'p' && !session->guest.name[0]) {
        enrol(session);
    } else if (event == 'b') {
        session->is_busy = !session->is_busy;
    } else if (event == 'd') {
        rig->disk_stalled = !rig->disk_stalled;
    } else if (event == 'j') {
        rig->server->joining_ns = NS_PER_S; // so that joins wait their turn
    } else if (event == 'c') {
        rig->workers_stalled = !rig->workers_stalled;
    } else {
        rig_advance(rig, event == 'W' ? 6 * NS_PER_S : 40 * NS_PER_MS);
    }
}

static void finish_bystander(const Session *session)
{
    Rig *rig = session->rig;
    rig->disk_stalled = rig->workers_stalled = false;
    rig_act(rig, session->bystander, 1, 0, (Action){.move_forward = 1});
    rig_send(session->bystander, &MESSAGE_ABORT, &(Abort){1});
    rig_settle(rig);
    const Closed *closed = &session->bystander->closed;
    fuzz_require(text_equal(closed->code, "saved") && closed->frame_count == 1);
}

// A server that knows nothing. Making a store takes longer than all the rest, so one serves many.
static Rig *fresh_rig(void)
{
    static Rig *rig;
    static int uses;
    if (rig && ++uses % USES_OF_A_STORE == 0) {
        rig_destroy(rig);
        rig = NULL;
    }
    if (!rig)
        return rig = rig_create(SCRIPT);
    Server *stopped = rig->server;
    rig->server = server_create(&stopped->config, &stopped->ports);
    rig->server->recorder.stamp_ms = stopped->recorder.stamp_ms + 1; // for new episode ids
    server_destroy(stopped);
    return rig;
}

bool fuzz_one(Span input)
{
    Rig *rig = fresh_rig();
    Session session = {rig, rig->scenario.supply,
                       asset_create((Span){TEXTURE, sizeof TEXTURE - 1}, &(Error){0})};
    rig->scenario.supply = (AssetSupply){&session, supply};
    session.bystander = rig_connect(rig);
    rig_join(rig, session.bystander, 1, PACE_LOCKSTEP, false);

    Span part;
    for (int i = 0; i < PARTS_MAX && fuzz_next_part(&input, &part); i++) {
        if (part.size == 1)
            happen(&session, part.data[0]);
        else
            send_part(&session, part);
    }
    finish_bystander(&session);
    server_stop(rig->server, STATUS_COMPLETE);
    rig_settle(rig);
    fuzz_require(server_has_stopped(rig->server) && session.guest.seats == 0);
    fuzz_require(rig_query(rig, "SELECT count(*) FROM episodes WHERE status = 'recording'") == 0);
    rig->scenario.supply = session.script;
    asset_release(session.texture);
    return !session.was_refused;
}
