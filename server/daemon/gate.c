#include "server/daemon/gate.h"

#include "common/base/allowance.h"
#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "proto/handshake.h"
#include "proto/messages.h"
#include "server/daemon/core/connection.h"
#include "server/daemon/strangers.h"

// A live client acknowledges a ping twice a second.
#define ABANDONED_MS 5000

// Addresses share this many allowances, by a hash that no stranger can predict.
#define ADDRESS_GROUPS 4096

#define ASK_FOR_INVITE \
    "Ask the server's owner for one (simtrace invite STORE NAME), and give it with --invite FILE"

typedef enum Stage {
    STAGE_VACANT,
    STAGE_DIALLING, // ENet has yet to report it, and its address may be forged
    STAGE_KNOCKING,
    STAGE_PROVING, // it has been answered, and has a cipher
    STAGE_REFUSED,
    STAGE_ADMITTED, // its Connection is the peer's `data`, until the core hangs up
} Stage;

typedef struct Caller {
    Stage stage;
    uint32_t connect_id; // tells it from the previous user of its peer
    int64_t since_ns;
    const char *needs_invite; // what it is told if it shows none
    Key key;
    Cipher cipher;
} Caller;

struct Gate {
    Network *network;
    GuestList *guests;
    Caller callers[GATE_PEERS_MAX];
    Allowance handshakes, handshakes_by_address[ADDRESS_GROUPS];
    uint64_t address_salt;
    Stranger strangers[GATE_PEERS_MAX]; // scratch
    Bytes opened, sealed;               // scratch
};

Gate *gate_create(Network *network, GuestList *guests)
{
    Gate *gate = memory_new(1, sizeof *gate);
    gate->network = network;
    gate->guests = guests;
    randombytes_buf(&gate->address_salt, sizeof gate->address_salt);
    return gate;
}

void gate_destroy(Gate *gate)
{
    array_free(&gate->opened);
    array_free(&gate->sealed);
    free(gate);
}

static Caller *caller_of(Gate *gate, const ENetPeer *peer)
{
    return &gate->callers[peer->incomingPeerID];
}

static void begin_stage(Gate *gate, const ENetPeer *peer, Stage stage)
{
    *caller_of(gate, peer) = (Caller){stage, peer->connectID, clock_now_ns()};
}

// Returns NULL if it needs none.
static const char *why_invite_is_needed(Network *network, const ENetPeer *peer)
{
    if (network->requires_invites)
        return "this server admits only people with an invite. Ask its owner for one, and give it "
               "with --invite FILE";
    LocalVerdict verdict = network_judge_peer(network, peer);
    if (verdict == LOCAL_ADMITTED)
        return NULL;
    if (!network->local_access.store)
        return "this server has no store, and admits only the user who started it. Start one of "
               "your own";
    return verdict == LOCAL_REFUSED
               ? "your account may not write this server's store, so you need an "
                 "invite. " ASK_FOR_INVITE
               : "this server cannot tell that your account may write its store, so you need an "
                 "invite. " ASK_FOR_INVITE;
}

void gate_connect(Gate *gate, ENetPeer *peer)
{
    const char *needs_invite = why_invite_is_needed(gate->network, peer);
    begin_stage(gate, peer, needs_invite ? STAGE_KNOCKING : STAGE_VACANT);
    caller_of(gate, peer)->needs_invite = needs_invite;
}

bool gate_has(Gate *gate, const ENetPeer *peer)
{
    return gate->network->requires_invites || caller_of(gate, peer)->stage != STAGE_VACANT;
}

bool gate_take_over(Gate *gate, ENetPeer *peer, Span packet)
{
    Connection *connection = peer->data;
    Message message;
    if (!connection || connection->greeted || !gate->guests->is_loaded ||
        packet.size > KNOCK_MAX_BYTES || !message_parse(&message, packet, &(Error){0}))
        return false;
    bool is_knock = message_is(&message, &MESSAGE_KNOCK);
    message_free(&message);
    if (is_knock) {
        connection_lost(connection);
        peer->data = NULL;
        begin_stage(gate, peer, STAGE_KNOCKING);
        caller_of(gate, peer)->needs_invite = "the knock is malformed";
    }
    return is_knock;
}

Packet gate_seal(Gate *gate, const ENetPeer *peer, const Packet *packet)
{
    Caller *caller = caller_of(gate, peer);
    assert(caller->stage != STAGE_VACANT && caller->stage != STAGE_REFUSED);
    return caller->stage == STAGE_KNOCKING ? *packet
                                           : cipher_seal(&caller->cipher, packet, &gate->sealed);
}

static void say(Gate *gate, ENetPeer *peer, const MessageType *type, const void *body)
{
    Bytes message = {0};
    message_put(&message, type, body);
    network_send(gate->network, peer, &(Packet){CHANNEL_RELIABLE, bytes_span(&message)});
    array_free(&message);
}

static void refuse(Gate *gate, ENetPeer *peer, const char *code, const char *why)
{
    Goodbye goodbye;
    TEXT_COPY(goodbye.code, code);
    TEXT_COPY(goodbye.message, why);
    say(gate, peer, &MESSAGE_GOODBYE, &goodbye);
    network_hang_up(gate->network, peer);
    caller_of(gate, peer)->stage = STAGE_REFUSED;
}

// The handshake

// Anyone who knows this server's key is answered, invited or not. A refusal can then be sealed, and
// so be believed.
static void answer(Gate *gate, ENetPeer *peer, Span knock)
{
    Caller *caller = caller_of(gate, peer);
    Key fresh = key_random();
    Answer reply;
    if (handshake_answer(&gate->guests->server, &fresh, knock, &reply, &caller->key,
                         &caller->cipher)) {
        say(gate, peer, &MESSAGE_ANSWER,
            &(Greeting){HANDSHAKE_VERSION, {reply.bytes, sizeof reply}});
        caller->stage = STAGE_PROVING;
    } else {
        refuse(gate, peer, "wrong_server", "the invite is for another server");
    }
    sodium_memzero(&fresh, sizeof fresh);
}

// An answer takes five multiplications on the curve, and anyone may ask for one.
static bool may_answer(Gate *gate, const ENetPeer *peer)
{
    size_t group = random_mix(gate->address_salt ^ peer->address.host) % ADDRESS_GROUPS;
    int64_t now_ns = clock_now_ns();
    return allowance_take(&gate->handshakes_by_address[group],
                          (Rate){HANDSHAKES_PER_ADDRESS_BURST, HANDSHAKES_PER_ADDRESS_PER_S}, 1,
                          now_ns) &&
           allowance_take(&gate->handshakes, (Rate){HANDSHAKES_BURST, HANDSHAKES_PER_S}, 1, now_ns);
}

static void on_first_packet(Gate *gate, ENetPeer *peer, Span packet)
{
    Error error;
    Message message;
    Greeting knock = {0};
    bool parsed = packet.size <= KNOCK_MAX_BYTES && message_parse(&message, packet, &error);
    if (!parsed || !message_is(&message, &MESSAGE_KNOCK) ||
        !message_read(&message, &MESSAGE_KNOCK, &knock, &error))
        refuse(gate, peer, "invite_required", caller_of(gate, peer)->needs_invite);
    else if (!gate->guests->is_loaded)
        refuse(gate, peer, "bad_message", "this server has no invites");
    else if (knock.version != HANDSHAKE_VERSION)
        refuse(gate, peer, "version",
               "the client and the server are different versions of SimTrace. Upgrade the older");
    else if (!may_answer(gate, peer))
        refuse(gate, peer, "too_fast", "too many are connecting at once. Try again in a moment");
    else
        answer(gate, peer, knock.noise);
    if (parsed)
        message_free(&message);
}

// Admission

// A connection that its client has given up can linger for its whole `timeout_s`.
static bool drop_abandoned_connection(Gate *gate, const Guest *guest)
{
    list_for_each (connection, &gate->network->server->connections, Connection, link) {
        ENetPeer *peer = connection->peer;
        if (connection->guest == guest &&
            peer->host->serviceTime - peer->lastReceiveTime > ABANDONED_MS) {
            network_drop(peer);
            return true;
        }
    }
    return false;
}

static void admit(Gate *gate, ENetPeer *peer)
{
    Caller *caller = caller_of(gate, peer);
    Guest *guest = guest_list_find_key(gate->guests, &caller->key);
    if (!guest) {
        refuse(gate, peer, "not_invited",
               "this invite has been revoked, or the server does not know it. Ask the server's "
               "owner for a new one");
    } else if (guest != &gate->guests->local.guest &&
               guest->connections >= INVITE_CONNECTIONS_MAX &&
               !drop_abandoned_connection(gate, guest)) {
        refuse(gate, peer, "full",
               "this invite has too many connections. Close some, or ask for another invite");
    } else {
        caller->stage = STAGE_ADMITTED;
        peer->data = connection_open(gate->network->server, peer);
        if (peer->data)
            guest_take_connection(guest, peer->data);
    }
}

static void on_sealed_packet(Gate *gate, ENetPeer *peer, Span packet)
{
    Caller *caller = caller_of(gate, peer);
    Opening opening = cipher_open(&caller->cipher, packet, &gate->opened);
    if (opening == OPENING_BROKEN) {
        network_drop(peer);
    } else if (opening == OPENING_FRESH) {
        if (caller->stage == STAGE_PROVING)
            admit(gate, peer);
        if (peer->data)
            connection_receive(peer->data, bytes_span(&gate->opened));
    }
}

void gate_receive(Gate *gate, ENetPeer *peer, Span packet)
{
    Stage stage = caller_of(gate, peer)->stage;
    if (stage == STAGE_KNOCKING)
        on_first_packet(gate, peer, packet);
    else if (stage == STAGE_PROVING || peer->data)
        on_sealed_packet(gate, peer, packet);
}

// It goes by ENet's own table, because a peer that never finishes connecting causes no event.
void gate_sweep(Gate *gate)
{
    const ENetHost *host = gate->network->host;
    int64_t now_ns = clock_now_ns();
    size_t count = 0;
    for (ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++) {
        Caller *caller = caller_of(gate, peer);
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) {
            if (caller->stage != STAGE_VACANT)
                sodium_memzero(caller, sizeof *caller);
            continue;
        }
        if (!gate_has(gate, peer))
            continue;
        if (peer->data) {
            caller->since_ns = now_ns; // so that its goodbye, too, will get the whole timeout
            continue;
        }
        if (caller->stage == STAGE_VACANT || caller->connect_id != peer->connectID)
            begin_stage(gate, peer, STAGE_DIALLING);
        if (now_ns - caller->since_ns > HANDSHAKE_TIMEOUT_S * NS_PER_S)
            network_drop(peer);
        else if (caller->stage != STAGE_ADMITTED)
            gate->strangers[count++] = (Stranger){peer, peer->address.host, caller->since_ns};
    }
    for (size_t i = strangers_choose(gate->strangers, count); i < count; i++)
        network_drop(gate->strangers[i].peer);
}
