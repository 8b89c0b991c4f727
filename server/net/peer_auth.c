#include "server/net/peer_auth.h"

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/base/token_bucket.h"
#include "proto/crypto/handshake.h"
#include "proto/messages/messages.h"
#include "proto/messages/study_messages.h"
#include "server/net/pending_peers.h"
#include "server/session/dispatch.h"

// A live client acknowledges a ping twice a second.
#define ABANDONED_MS 5000

// Addresses share this many token buckets, by a hash that no peer can predict.
#define ADDRESS_GROUPS 4096

#define ASK_FOR_INVITE \
    "Ask the server's owner for one (simtrace invite STORE NAME), and give it with --invite FILE"

typedef enum AuthState {
    AUTH_NONE,
    AUTH_CONNECTING, // ENet has yet to report it, and its address may be forged
    AUTH_AWAITING_INIT,
    AUTH_AWAITING_PROOF, // it has been answered, and has a cipher
    AUTH_REFUSED,
    AUTH_ADMITTED, // its Connection is the peer's `data`, until the core hangs up
} AuthState;

typedef struct AuthPeer {
    AuthState state;
    uint32_t connect_id; // tells it from the previous user of its peer
    int64_t since_ns;
    const char *needs_invite; // what it is told if it shows none
    Key key;
    Cipher cipher;
} AuthPeer;

struct PeerAuth {
    UdpListener *listener;
    InviteStore *invites;
    Server *server;
    AuthPeer peer_states[AUTH_PEERS_MAX];
    TokenBucket handshakes, handshakes_by_address[ADDRESS_GROUPS];
    uint64_t address_salt;
    PendingPeer pending_peers[AUTH_PEERS_MAX]; // scratch
    Bytes plaintext, ciphertext;               // scratch
};

PeerAuth *peer_auth_create(UdpListener *listener, InviteStore *invites)
{
    PeerAuth *auth = memory_new(1, sizeof *auth);
    auth->listener = listener;
    auth->invites = invites;
    randombytes_buf(&auth->address_salt, sizeof auth->address_salt);
    return auth;
}

void peer_auth_destroy(PeerAuth *auth)
{
    array_free(&auth->plaintext);
    array_free(&auth->ciphertext);
    free(auth);
}

static AuthPeer *auth_peer_of(PeerAuth *auth, const ENetPeer *peer)
{
    return &auth->peer_states[peer->incomingPeerID];
}

static void begin_state(PeerAuth *auth, const ENetPeer *peer, AuthState state)
{
    *auth_peer_of(auth, peer) = (AuthPeer){state, peer->connectID, clock_now_ns()};
}

// Returns NULL if it needs none.
static const char *why_invite_is_needed(UdpListener *listener, const ENetPeer *peer)
{
    if (listener->requires_invites)
        return "this server admits only people with an invite. Ask its owner for one, and give it "
               "with --invite FILE";
    LocalAccessResult verdict = udp_listener_check_peer(listener, peer);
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
    begin_state(auth, peer, needs_invite ? AUTH_AWAITING_INIT : AUTH_NONE);
    auth_peer_of(auth, peer)->needs_invite = needs_invite;
    if (!needs_invite)
        peer->data = server_connect(auth->server, peer);
}

bool peer_auth_handles(PeerAuth *auth, const ENetPeer *peer)
{
    return auth->listener->requires_invites || auth_peer_of(auth, peer)->state != AUTH_NONE;
}

bool peer_auth_take_over(PeerAuth *auth, ENetPeer *peer, Span packet)
{
    Connection *connection = peer->data;
    Message message;
    if (!connection || connection->greeted || !auth->invites->is_loaded ||
        packet.size > HANDSHAKE_INIT_MAX_BYTES || !message_parse(&message, packet, &(Error){0}))
        return false;
    bool is_handshake_init = message_is(&message, &MESSAGE_HANDSHAKE_INIT);
    message_free(&message);
    if (is_handshake_init) {
        server_disconnect(connection);
        peer->data = NULL;
        begin_state(auth, peer, AUTH_AWAITING_INIT);
        auth_peer_of(auth, peer)->needs_invite = "the handshake is malformed";
    }
    return is_handshake_init;
}

// The result lasts until the next call.
static Packet encrypt_packet(PeerAuth *auth, const ENetPeer *peer, const Packet *packet)
{
    AuthPeer *auth_peer = auth_peer_of(auth, peer);
    assert(auth_peer->state != AUTH_NONE && auth_peer->state != AUTH_REFUSED);
    return auth_peer->state == AUTH_AWAITING_INIT
               ? *packet
               : cipher_seal(&auth_peer->cipher, packet, &auth->ciphertext);
}

void peer_auth_send(PeerAuth *auth, ENetPeer *peer, const Packet *packet)
{
    Packet outgoing = peer_auth_handles(auth, peer) ? encrypt_packet(auth, peer, packet) : *packet;
    udp_listener_send(auth->listener, peer, &outgoing);
}

static void send_message(PeerAuth *auth, ENetPeer *peer, const MessageType *type, const void *body)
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
    send_message(auth, peer, &MESSAGE_GOODBYE, &goodbye);
    udp_listener_disconnect(auth->listener, peer);
    auth_peer_of(auth, peer)->state = AUTH_REFUSED;
}

// The handshake

// Anyone who knows this server's key is answered, invited or not. A refusal can then be
// authenticated, and so be believed.
static void answer(PeerAuth *auth, ENetPeer *peer, Span handshake_init)
{
    AuthPeer *auth_peer = auth_peer_of(auth, peer);
    Key ephemeral = key_random();
    HandshakeResponse reply;
    if (handshake_respond(&auth->invites->server, &ephemeral, handshake_init, &reply,
                          &auth_peer->key, &auth_peer->cipher)) {
        send_message(auth, peer, &MESSAGE_HANDSHAKE_RESPONSE,
                     &(HandshakeMessage){HANDSHAKE_VERSION, {reply.bytes, sizeof reply}});
        auth_peer->state = AUTH_AWAITING_PROOF;
    } else {
        refuse(auth, peer, "wrong_server", "the invite is for another server");
    }
    sodium_memzero(&ephemeral, sizeof ephemeral);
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
        refuse(auth, peer, "invite_required", auth_peer_of(auth, peer)->needs_invite);
    else if (!auth->invites->is_loaded)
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
    AuthPeer *auth_peer = auth_peer_of(auth, peer);
    User *user = invite_store_find_key(auth->invites, &auth_peer->key);
    if (!user && invite_store_is_withdrawn(auth->invites, &auth_peer->key)) {
        refuse(auth, peer, "not_invited", STUDY_WITHDRAWN_MESSAGE);
    } else if (!user) {
        refuse(auth, peer, "not_invited",
               "this invite has been revoked, or the server does not know it. Ask the server's "
               "owner for a new one");
    } else if (user != &auth->invites->local.user && user->connections >= INVITE_CONNECTIONS_MAX &&
               !drop_abandoned_connection(auth, user)) {
        refuse(auth, peer, "full",
               "this invite has too many connections. Close some, or ask for another invite");
    } else {
        auth_peer->state = AUTH_ADMITTED;
        peer->data = server_connect(auth->server, peer);
        if (peer->data)
            connection_set_user(peer->data, user);
    }
}

static void on_encrypted_packet(PeerAuth *auth, ENetPeer *peer, Span packet)
{
    AuthPeer *auth_peer = auth_peer_of(auth, peer);
    DecryptResult result = cipher_open(&auth_peer->cipher, packet, &auth->plaintext);
    if (result == DECRYPT_FAILED) {
        udp_listener_drop(peer);
    } else if (result == DECRYPT_OK) {
        if (auth_peer->state == AUTH_AWAITING_PROOF)
            admit(auth, peer);
        if (peer->data)
            dispatch_packet(peer->data, bytes_span(&auth->plaintext));
    }
}

void peer_auth_receive(PeerAuth *auth, ENetPeer *peer, Span packet)
{
    AuthState state = auth_peer_of(auth, peer)->state;
    if (state == AUTH_AWAITING_INIT)
        on_first_packet(auth, peer, packet);
    else if (state == AUTH_AWAITING_PROOF || peer->data)
        on_encrypted_packet(auth, peer, packet);
}

// It goes by ENet's own table, because a peer that never finishes connecting causes no event.
void peer_auth_sweep(PeerAuth *auth)
{
    const ENetHost *host = auth->listener->host;
    int64_t now_ns = clock_now_ns();
    size_t count = 0;
    for (ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++) {
        AuthPeer *auth_peer = auth_peer_of(auth, peer);
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) {
            if (auth_peer->state != AUTH_NONE)
                sodium_memzero(auth_peer, sizeof *auth_peer);
            continue;
        }
        if (!peer_auth_handles(auth, peer))
            continue;
        if (peer->data) {
            auth_peer->since_ns = now_ns; // so that its goodbye, too, will get the whole timeout
            continue;
        }
        if (auth_peer->state == AUTH_NONE || auth_peer->connect_id != peer->connectID)
            begin_state(auth, peer, AUTH_CONNECTING);
        if (now_ns - auth_peer->since_ns > HANDSHAKE_TIMEOUT_S * NS_PER_S)
            udp_listener_drop(peer);
        else if (auth_peer->state != AUTH_ADMITTED)
            auth->pending_peers[count++] =
                (PendingPeer){peer, peer->address.host, auth_peer->since_ns};
    }
    for (size_t i = pending_peers_choose(auth->pending_peers, count); i < count; i++)
        udp_listener_drop(auth->pending_peers[i].peer);
}
