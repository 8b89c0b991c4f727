#include "server/net/peer_auth.h"

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/base/token_bucket.h"
#include "proto/crypto/handshake.h"
#include "proto/messages/messages.h"
#include "server/net/pending_peers.h"
#include "server/session/dispatch.h"

// A live client acknowledges a ping twice a second.
#define ABANDONED_MS 5000

// Addresses share this many allowances, by a hash that no stranger can predict.
#define ADDRESS_GROUPS 4096

#define ASK_FOR_INVITE \
    "Ask the server's owner for one (simtrace invite STORE NAME), and give it with --invite FILE"

typedef enum AuthState {
    STAGE_VACANT,
    STAGE_DIALLING, // ENet has yet to report it, and its address may be forged
    STAGE_KNOCKING,
    STAGE_PROVING, // it has been answered, and has a cipher
    STAGE_REFUSED,
    STAGE_ADMITTED, // its Connection is the peer's `data`, until the core hangs up
} AuthState;

typedef struct AuthPeer {
    AuthState stage;
    uint32_t connect_id; // tells it from the previous user of its peer
    int64_t since_ns;
    const char *needs_invite; // what it is told if it shows none
    Key key;
    Cipher cipher;
} AuthPeer;

struct PeerAuth {
    UdpListener *listener;
    InviteStore *users;
    Server *server;
    AuthPeer callers[AUTH_PEERS_MAX];
    TokenBucket handshakes, handshakes_by_address[ADDRESS_GROUPS];
    uint64_t address_salt;
    PendingPeer pending_peers[AUTH_PEERS_MAX]; // scratch
    Bytes opened, sealed;                      // scratch
};

PeerAuth *peer_auth_create(UdpListener *listener, InviteStore *users)
{
    PeerAuth *auth = memory_new(1, sizeof *auth);
    auth->listener = listener;
    auth->users = users;
    randombytes_buf(&auth->address_salt, sizeof auth->address_salt);
    return auth;
}

void peer_auth_destroy(PeerAuth *auth)
{
    array_free(&auth->opened);
    array_free(&auth->sealed);
    free(auth);
}

static AuthPeer *caller_of(PeerAuth *auth, const ENetPeer *peer)
{
    return &auth->callers[peer->incomingPeerID];
}

static void begin_stage(PeerAuth *auth, const ENetPeer *peer, AuthState stage)
{
    *caller_of(auth, peer) = (AuthPeer){stage, peer->connectID, clock_now_ns()};
}

// Returns NULL if it needs none.
static const char *why_invite_is_needed(UdpListener *listener, const ENetPeer *peer)
{
    if (listener->requires_invites)
        return "this server admits only people with an invite. Ask its owner for one, and give it "
               "with --invite FILE";
    LocalVerdict verdict = udp_listener_judge_peer(listener, peer);
    if (verdict == LOCAL_ADMITTED)
        return NULL;
    if (!listener->local_access.store)
        return "this server has no store, and admits only the user who started it. Start one of "
               "your own";
    return verdict == LOCAL_REFUSED
               ? "your account may not write this server's store, so you need an "
                 "invite. " ASK_FOR_INVITE
               : "this server cannot tell that your account may write its store, so you need an "
                 "invite. " ASK_FOR_INVITE;
}

void peer_auth_start(PeerAuth *auth, Server *server)
{
    auth->server = server;
}

void peer_auth_connect(PeerAuth *auth, ENetPeer *peer)
{
    const char *needs_invite = why_invite_is_needed(auth->listener, peer);
    begin_stage(auth, peer, needs_invite ? STAGE_KNOCKING : STAGE_VACANT);
    caller_of(auth, peer)->needs_invite = needs_invite;
    if (!needs_invite)
        peer->data = server_connect(auth->server, peer);
}

bool peer_auth_has(PeerAuth *auth, const ENetPeer *peer)
{
    return auth->listener->requires_invites || caller_of(auth, peer)->stage != STAGE_VACANT;
}

bool peer_auth_take_over(PeerAuth *auth, ENetPeer *peer, Span packet)
{
    Connection *connection = peer->data;
    Message message;
    if (!connection || connection->greeted || !auth->users->is_loaded ||
        packet.size > HANDSHAKE_INIT_MAX_BYTES || !message_parse(&message, packet, &(Error){0}))
        return false;
    bool is_handshake_init = message_is(&message, &MESSAGE_HANDSHAKE_INIT);
    message_free(&message);
    if (is_handshake_init) {
        server_disconnect(connection);
        peer->data = NULL;
        begin_stage(auth, peer, STAGE_KNOCKING);
        caller_of(auth, peer)->needs_invite = "the knock is malformed";
    }
    return is_handshake_init;
}

// The result lasts until the next call.
static Packet encrypt_packet(PeerAuth *auth, const ENetPeer *peer, const Packet *packet)
{
    AuthPeer *caller = caller_of(auth, peer);
    assert(caller->stage != STAGE_VACANT && caller->stage != STAGE_REFUSED);
    return caller->stage == STAGE_KNOCKING ? *packet
                                           : cipher_seal(&caller->cipher, packet, &auth->sealed);
}

void peer_auth_send(PeerAuth *auth, ENetPeer *peer, const Packet *packet)
{
    Packet outgoing = peer_auth_has(auth, peer) ? encrypt_packet(auth, peer, packet) : *packet;
    udp_listener_send(auth->listener, peer, &outgoing);
}

static void say(PeerAuth *auth, ENetPeer *peer, const MessageType *type, const void *body)
{
    Bytes message = {0};
    message_put(&message, type, body);
    peer_auth_send(auth, peer, &(Packet){CHANNEL_RELIABLE, bytes_span(&message)});
    array_free(&message);
}

static void refuse(PeerAuth *auth, ENetPeer *peer, const char *code, const char *why)
{
    Goodbye goodbye;
    TEXT_COPY(goodbye.code, code);
    TEXT_COPY(goodbye.message, why);
    say(auth, peer, &MESSAGE_GOODBYE, &goodbye);
    udp_listener_hang_up(auth->listener, peer);
    caller_of(auth, peer)->stage = STAGE_REFUSED;
}

// The handshake

// Anyone who knows this server's key is answered, invited or not. A refusal can then be sealed, and
// so be believed.
static void answer(PeerAuth *auth, ENetPeer *peer, Span handshake_init)
{
    AuthPeer *caller = caller_of(auth, peer);
    Key fresh = key_random();
    HandshakeResponse reply;
    if (handshake_answer(&auth->users->server, &fresh, handshake_init, &reply, &caller->key,
                         &caller->cipher)) {
        say(auth, peer, &MESSAGE_ANSWER,
            &(HandshakeMessage){HANDSHAKE_VERSION, {reply.bytes, sizeof reply}});
        caller->stage = STAGE_PROVING;
    } else {
        refuse(auth, peer, "wrong_server", "the invite is for another server");
    }
    sodium_memzero(&fresh, sizeof fresh);
}

// An answer takes five multiplications on the curve, and anyone may ask for one.
static bool may_answer(PeerAuth *auth, const ENetPeer *peer)
{
    size_t group = random_mix(auth->address_salt ^ peer->address.host) % ADDRESS_GROUPS;
    int64_t now_ns = clock_now_ns();
    return token_bucket_take(&auth->handshakes_by_address[group],
                             (Rate){HANDSHAKES_PER_ADDRESS_BURST, HANDSHAKES_PER_ADDRESS_PER_S}, 1,
                             now_ns) &&
           token_bucket_take(&auth->handshakes, (Rate){HANDSHAKES_BURST, HANDSHAKES_PER_S}, 1,
                             now_ns);
}

static void on_first_packet(PeerAuth *auth, ENetPeer *peer, Span packet)
{
    Error error;
    Message message;
    HandshakeMessage handshake_init = {0};
    bool parsed =
        packet.size <= HANDSHAKE_INIT_MAX_BYTES && message_parse(&message, packet, &error);
    if (!parsed || !message_is(&message, &MESSAGE_HANDSHAKE_INIT) ||
        !message_read(&message, &MESSAGE_HANDSHAKE_INIT, &handshake_init, &error))
        refuse(auth, peer, "invite_required", caller_of(auth, peer)->needs_invite);
    else if (!auth->users->is_loaded)
        refuse(auth, peer, "bad_message", "this server has no invites");
    else if (handshake_init.version != HANDSHAKE_VERSION)
        refuse(auth, peer, "version",
               "the client and the server are different versions of SimTrace. Upgrade the older");
    else if (!may_answer(auth, peer))
        refuse(auth, peer, "too_fast", "too many are connecting at once. Try again in a moment");
    else
        answer(auth, peer, handshake_init.noise);
    if (parsed)
        message_free(&message);
}

// Admission

// A connection that its client has given up can linger for its whole `timeout_s`.
static bool drop_abandoned_connection(PeerAuth *auth, const User *user)
{
    list_for_each (connection, &auth->server->connections.all, Connection, link) {
        ENetPeer *peer = connection->peer;
        if (connection->user == user &&
            peer->host->serviceTime - peer->lastReceiveTime > ABANDONED_MS) {
            udp_listener_drop(peer);
            return true;
        }
    }
    return false;
}

static void admit(PeerAuth *auth, ENetPeer *peer)
{
    AuthPeer *caller = caller_of(auth, peer);
    User *user = invite_store_find_key(auth->users, &caller->key);
    if (!user) {
        refuse(auth, peer, "not_invited",
               "this invite has been revoked, or the server does not know it. Ask the server's "
               "owner for a new one");
    } else if (user != &auth->users->local.user && user->connections >= INVITE_CONNECTIONS_MAX &&
               !drop_abandoned_connection(auth, user)) {
        refuse(auth, peer, "full",
               "this invite has too many connections. Close some, or ask for another invite");
    } else {
        caller->stage = STAGE_ADMITTED;
        peer->data = server_connect(auth->server, peer);
        if (peer->data)
            connection_set_user(peer->data, user);
    }
}

static void on_sealed_packet(PeerAuth *auth, ENetPeer *peer, Span packet)
{
    AuthPeer *caller = caller_of(auth, peer);
    DecryptResult opening = cipher_open(&caller->cipher, packet, &auth->opened);
    if (opening == OPENING_BROKEN) {
        udp_listener_drop(peer);
    } else if (opening == OPENING_FRESH) {
        if (caller->stage == STAGE_PROVING)
            admit(auth, peer);
        if (peer->data)
            dispatch_packet(peer->data, bytes_span(&auth->opened));
    }
}

void peer_auth_receive(PeerAuth *auth, ENetPeer *peer, Span packet)
{
    AuthState stage = caller_of(auth, peer)->stage;
    if (stage == STAGE_KNOCKING)
        on_first_packet(auth, peer, packet);
    else if (stage == STAGE_PROVING || peer->data)
        on_sealed_packet(auth, peer, packet);
}

// It goes by ENet's own table, because a peer that never finishes connecting causes no event.
void peer_auth_sweep(PeerAuth *auth)
{
    const ENetHost *host = auth->listener->host;
    int64_t now_ns = clock_now_ns();
    size_t count = 0;
    for (ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++) {
        AuthPeer *caller = caller_of(auth, peer);
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) {
            if (caller->stage != STAGE_VACANT)
                sodium_memzero(caller, sizeof *caller);
            continue;
        }
        if (!peer_auth_has(auth, peer))
            continue;
        if (peer->data) {
            caller->since_ns = now_ns; // so that its goodbye, too, will get the whole timeout
            continue;
        }
        if (caller->stage == STAGE_VACANT || caller->connect_id != peer->connectID)
            begin_stage(auth, peer, STAGE_DIALLING);
        if (now_ns - caller->since_ns > HANDSHAKE_TIMEOUT_S * NS_PER_S)
            udp_listener_drop(peer);
        else if (caller->stage != STAGE_ADMITTED)
            auth->pending_peers[count++] =
                (PendingPeer){peer, peer->address.host, caller->since_ns};
    }
    for (size_t i = pending_peers_choose(auth->pending_peers, count); i < count; i++)
        udp_listener_drop(auth->pending_peers[i].peer);
}
