#include "client/web/gateway/program/caller.h"

#include <sys/epoll.h>

#include "client/web/gateway/limits.h"
#include "client/web/gateway/line.h"
#include "client/web/gateway/program/site.h"
#include "common/base/clock.h"
#include "common/base/socket_owner.h"
#include "common/base/text.h"

#define NEVER INT64_MAX
#define CLOSE (-1)

struct Caller {
    Link link;
    Gateway *gateway;
    struct lws *socket; // NULL once it has closed
    AddressGroup group;
    int64_t deadline_ns;
    Span body; // what is left to send of a file

    bool is_websocket, is_dialling, is_parting;
    Bridge bridge;
    Line line;
};

static void allow_s(Caller *caller, int duration_s)
{
    caller->deadline_ns = clock_now_ns() + duration_s * NS_PER_S;
}

static void set_dialling(Caller *caller, bool is_dialling)
{
    caller->gateway->dialling += (size_t)is_dialling - (size_t)caller->is_dialling;
    caller->is_dialling = is_dialling;
}

static void caller_free(Caller *caller)
{
    set_dialling(caller, false);
    line_hang_up(&caller->line);
    bridge_free(&caller->bridge);
    list_unlink(&caller->link);
    free(caller);
}

// The next sweep frees it.
static void drop(Caller *caller)
{
    if (caller->socket) {
        lws_set_opaque_user_data(caller->socket, NULL);
        lws_set_timeout(caller->socket, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
    }
    caller->socket = NULL;
    bridge_break(&caller->bridge);
    line_hang_up(&caller->line);
}

// Refusing the newcomer would let anyone lock the door by holding connections open.
static void make_room(Gateway *gateway)
{
    size_t count = 0;
    uint16_t most = 0, by_group[ADDRESS_GROUPS] = {0};
    list_for_each (visitor, &gateway->visitors, Caller, link) {
        count += visitor->socket != NULL;
        by_group[visitor->group] += visitor->socket != NULL;
        most = MAX(most, by_group[visitor->group]);
    }
    if (count < VISITORS_MAX)
        return;
    list_for_each (visitor, &gateway->visitors, Caller, link) {
        if (visitor->socket && by_group[visitor->group] == most) {
            drop(visitor);
            return;
        }
    }
}

void caller_open(Gateway *gateway, struct lws *socket, AddressGroup group)
{
    make_room(gateway);
    Caller *caller = memory_new(1, sizeof *caller);
    *caller =
        (Caller){.gateway = gateway, .socket = socket, group, .bridge.terms = &gateway->terms};
    allow_s(caller, REQUEST_TIMEOUT_S);
    list_append(&gateway->visitors, &caller->link);
    lws_set_opaque_user_data(socket, caller);
}

// The daemon's side

static void dial(Caller *caller)
{
    Gateway *gateway = caller->gateway;
    // All players share the knocks that the daemon allows one address, so a stranger gets none.
    tether_check(&gateway->tether);
    if (gateway->tether.knows_key && !bridge_check_server(&caller->bridge, &gateway->tether.key))
        return;
    if (gateway->dialling >= DIALLING_MAX ||
        gateway->players.count + gateway->dialling >= PLAYERS_MAX) {
        if (gateway->players.count >= PLAYERS_MAX)
            bridge_refuse(&caller->bridge, "full", "the server is full. Try again later");
        return;
    }
    if (!tether_reach(&gateway->tether)) {
        bridge_break(&caller->bridge);
        return;
    }
    allow_s(caller, HANDSHAKE_TIMEOUT_S);
    line_dial(&caller->line, &caller->bridge, gateway->tether.address);
    if (caller->line.host && epoll_ctl(gateway->epoll, EPOLL_CTL_ADD, caller->line.host->socket,
                                       &(struct epoll_event){EPOLLIN, {.ptr = caller}}) != 0)
        line_hang_up(&caller->line);
}

void caller_service(Caller *caller)
{
    const Bridge *bridge = &caller->bridge;
    if (bridge->stage == BRIDGE_READY && !caller->line.host)
        dial(caller);
    line_service(&caller->line);
    if (bridge->stage == BRIDGE_OPEN && caller->deadline_ns != NEVER) {
        caller->deadline_ns = NEVER;
        list_unlink(&caller->link);
        list_append(&caller->gateway->players, &caller->link);
        if (bridge->shield)
            tether_learn_key(&caller->gateway->tether, bridge->server);
    } else if (bridge->stage == BRIDGE_CLOSED && !caller->is_parting) {
        caller->is_parting = true;
        allow_s(caller, PARTING_TIMEOUT_S);
    }
    set_dialling(caller, caller->line.host && caller->link.list == &caller->gateway->visitors);
    if (caller->socket && (caller->is_parting || queue_size_bytes(&bridge->to_page) > 0))
        lws_callback_on_writable(caller->socket);
}

static void run_out_of_time(Caller *caller)
{
    if (!caller->is_websocket || caller->is_parting)
        drop(caller);
    else if (caller->bridge.stage < BRIDGE_READY)
        bridge_refuse(&caller->bridge, "out_of_order", "no invite and hello arrived in time");
    else
        bridge_break(&caller->bridge);
}

static void sweep(List *callers, int64_t now_ns)
{
    list_for_each (caller, callers, Caller, link) {
        if (now_ns > caller->deadline_ns)
            run_out_of_time(caller);
        caller_service(caller);
        if (!caller->socket && !caller->line.host)
            caller_free(caller);
    }
}

void callers_sweep(Gateway *gateway)
{
    sweep(&gateway->players, clock_now_ns());
    sweep(&gateway->visitors, clock_now_ns());
}

static void service_players(void *context)
{
    Gateway *gateway = context;
    list_for_each (caller, &gateway->players, Caller, link)
        line_service(&caller->line);
}

void callers_finish(Gateway *gateway)
{
    gateway->tether.retry_ns = NEVER;
    // First, so that a private daemon saves the running episodes as complete.
    tether_close(&gateway->tether, service_players, gateway);
    list_for_each (caller, &gateway->players, Caller, link) {
        line_service(&caller->line);
        bridge_break(&caller->bridge);
    }
    callers_sweep(gateway);
    while (gateway->players.count > 0 && lws_service(gateway->context, 0) >= 0)
        continue;
}

void callers_free(Gateway *gateway)
{
    list_splice(&gateway->visitors, &gateway->players);
    list_for_each (caller, &gateway->visitors, Caller, link)
        caller_free(caller);
}

// The browser's side

static int send_messages(Caller *caller)
{
    Bytes *frame = &caller->gateway->frame;
    Queue *queue = &caller->bridge.to_page;
    if (caller->is_parting && queue_size_bytes(queue) == 0) {
        lws_close_reason(caller->socket, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
        return CLOSE;
    }
    for (Span message; queue_pop(queue, &message);) {
        frame->count = 0;
        array_reserve(frame, LWS_PRE + message.size);
        memcpy(frame->items + LWS_PRE, message.data, message.size);
        if (lws_write(caller->socket, frame->items + LWS_PRE, message.size, LWS_WRITE_BINARY) < 0)
            return CLOSE;
        if (queue_size_bytes(queue) > 0 && lws_send_pipe_choked(caller->socket))
            break;
    }
    if (caller->is_parting || queue_size_bytes(queue) > 0)
        lws_callback_on_writable(caller->socket);
    return 0;
}

static int send_file(Caller *caller)
{
    if (!caller->body.data)
        return 0;
    if (caller->body.size == 0) {
        caller->body.data = NULL;
        allow_s(caller, REQUEST_TIMEOUT_S);
        return lws_http_transaction_completed(caller->socket) ? CLOSE : 0;
    }
    lws_callback_on_writable(caller->socket);
    return site_send(caller->socket, &caller->body) ? 0 : CLOSE;
}

static int answer_request(Caller *caller, const char *path)
{
    allow_s(caller, DOWNLOAD_TIMEOUT_S);
    lws_set_timeout(caller->socket, PENDING_TIMEOUT_HTTP_CONTENT, DOWNLOAD_TIMEOUT_S);
    lws_callback_on_writable(caller->socket);
    return site_answer(caller->socket, caller->gateway, path, &caller->body) ? 0 : CLOSE;
}

static bool header_is(struct lws *socket, enum lws_token_indexes header, const char *value)
{
    char text[16];
    return lws_hdr_copy(socket, text, sizeof text, header) > 0 && text_equal(text, value);
}

static int check_upgrade(struct lws *socket, const WebUrl *url, const char *upgrade)
{
    const char *problem = site_check(socket, url, true);
    if (!problem &&
        (strcasecmp(upgrade, "websocket") != 0 || !header_is(socket, WSI_TOKEN_GET_URI, "/play") ||
         !header_is(socket, WSI_TOKEN_PROTOCOL, "simtrace")))
        problem = "The only upgrade is to a WebSocket at /play, with the subprotocol simtrace.";
    return !problem || site_refuse(socket, url, HTTP_STATUS_FORBIDDEN, problem) ? 0 : CLOSE;
}

// The daemon sees only the gateway's user, and would admit anyone as that.
static LocalVerdict judge_browser(const Caller *caller)
{
    uid_t user;
    bool is_known = socket_owner_find_tcp_peer(lws_get_socket_fd(caller->socket), &user);
    return local_access_judge(&caller->gateway->local_access, is_known ? &user : NULL);
}

static int handle(Caller *caller, enum lws_callback_reasons reason, void *data, size_t size)
{
    struct lws *socket = caller->socket;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return answer_request(caller, data);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return send_file(caller);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return check_upgrade(socket, &caller->gateway->url, data);
    case LWS_CALLBACK_ESTABLISHED:
        caller->is_websocket = true;
        if (!caller->gateway->terms.requires_invites)
            caller->bridge.local_verdict = judge_browser(caller);
        allow_s(caller, GREETING_TIMEOUT_S);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        bridge_hear_page(&caller->bridge, (Span){data, size}, !lws_frame_is_binary(socket),
                         lws_is_final_fragment(socket));
        caller_service(caller);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return send_messages(caller);
    case LWS_CALLBACK_WSI_DESTROY:
        caller->socket = NULL;
        bridge_break(&caller->bridge);
        caller_service(caller);
        return 0;
    default:
        return 0;
    }
}

int caller_on_event(struct lws *socket, enum lws_callback_reasons reason, void *user, void *data,
                    size_t size)
{
    (void)user;
    // With other events the socket may be a stand-in, whose data is not ours.
    static const enum lws_callback_reasons HANDLED[] = {
        LWS_CALLBACK_RECEIVE,     LWS_CALLBACK_SERVER_WRITEABLE,     LWS_CALLBACK_HTTP,
        LWS_CALLBACK_ESTABLISHED, LWS_CALLBACK_HTTP_CONFIRM_UPGRADE, LWS_CALLBACK_HTTP_WRITEABLE,
        LWS_CALLBACK_WSI_DESTROY,
    };
    for (size_t i = 0; i < COUNT_OF(HANDLED); i++) {
        if (reason != HANDLED[i])
            continue;
        Caller *caller = lws_get_opaque_user_data(socket);
        return caller ? handle(caller, reason, data, size) : CLOSE;
    }
    return 0;
}
