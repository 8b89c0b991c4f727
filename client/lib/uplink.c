#include "client/lib/uplink.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#define RETRY_DELAY_NS (100 * NS_PER_MS)
// A closed port means that the daemon has gone, and its seats with it, unless it is a brief glitch.
#define REFUSALS_MAX 10
#define WAIT_MAX_MS 1000

int64_t uplink_now_ns(const Uplink *link)
{
    return link->fake_clock_ns ? *link->fake_clock_ns : clock_now_ns();
}

static void fail_with(Uplink *link, const char *before_address, const char *after_address)
{
    error_set(&link->error, ERROR_FAILED, "%s %s%s", before_address, link->carrier->address,
              after_address);
    link->state = UPLINK_FAILED;
}

void uplink_fail(Uplink *link, const Error *cause)
{
    error_set(&link->error, ERROR_FAILED, "cannot understand the server: %s", cause->message);
    link->state = UPLINK_FAILED;
}

static void send_packet(void *object, const Packet *packet)
{
    Carrier *carrier = object;
    carrier->methods->send(carrier, packet);
}

static bool handle_message(Uplink *link, const Message *message, Error *error)
{
    if (message_is(message, &MESSAGE_GOODBYE)) {
        Goodbye goodbye = {0};
        if (!message_read(message, &MESSAGE_GOODBYE, &goodbye, error))
            return false;
        // The place may be taken by this very client's broken connection.
        if (link->was_up && text_equal(goodbye.code, "full")) {
            link->rebuff = " is full. Try again later";
            link->is_broken = true;
            return true;
        }
        link->goodbye = goodbye;
        error_set(&link->error, ERROR_FAILED, "the connection was closed: %s", goodbye.message);
        link->state = UPLINK_FAILED;
        return true;
    }
    if (message_is(message, &MESSAGE_WELCOME)) {
        if (!message_read(message, &MESSAGE_WELCOME, &link->welcome, error))
            return false;
        link->state = UPLINK_UP;
        link->was_up = true;
        link->refusals = 0;
        link->rebuff = NULL;
    }
    if (link->state == UPLINK_UP)
        message_delegate_execute(&link->on_message, message);
    return true;
}

static void receive_message(Uplink *link, Span bytes)
{
    Error error;
    Message message;
    bool ok = message_parse(&message, bytes, &error);
    if (ok) {
        ok = handle_message(link, &message, &error);
        message_free(&message);
    }
    if (!ok)
        uplink_fail(link, &error);
}

// Anyone could have sent a rebuff, so one never ends a session that has begun.
static void take_rebuff(Uplink *link, const char *rebuff)
{
    link->rebuff = rebuff;
    if (link->was_up)
        link->is_broken = true;
    else
        fail_with(link, "the server at", rebuff);
}

static void on_news(void *object, const CarrierNews *news)
{
    Uplink *link = object;
    link->refusals += news->kind == CARRIER_REFUSED;
    if (link->state == UPLINK_FAILED || link->is_broken)
        return;
    switch (news->kind) {
    case CARRIER_HANDSHAKING:
        link->redial_ns = uplink_now_ns(link) + HANDSHAKE_TIMEOUT_S * NS_PER_S;
        link->is_handshaking = true;
        break;
    case CARRIER_OPENED:
        // After a handshake the welcome is due within the same time.
        if (link->is_handshaking)
            link->rebuff = NULL;
        else
            link->redial_ns = link->give_up_ns;
        outbox_send(&link->outbox, &MESSAGE_HELLO, &link->hello);
        break;
    case CARRIER_MESSAGE:
        receive_message(link, news->message);
        break;
    case CARRIER_REBUFFED:
        take_rebuff(link, news->rebuff);
        break;
    case CARRIER_REFUSED:
    case CARRIER_BROKEN:
        link->is_broken = true;
        break;
    }
}

static void hang_up(Uplink *link)
{
    if (link->carrier)
        link->carrier->methods->hang_up(link->carrier);
    link->is_broken = link->is_handshaking = false;
    outbox_free(&link->outbox);
}

void uplink_give_up(Uplink *link)
{
    if (!link->carrier)
        link->state = UPLINK_FAILED;
    else if (link->rebuff)
        fail_with(link, "lost the server. The one that last answered at", link->rebuff);
    else if (link->was_up)
        fail_with(link, "lost the server at", link->carrier->lost_advice);
    else
        fail_with(link, "no SimTrace server answers at", link->carrier->absent_advice);
}

static void dial_if_due(Uplink *link, int64_t now_ns)
{
    Carrier *carrier = link->carrier;
    bool is_closed = link->was_up ? link->refusals >= REFUSALS_MAX && carrier->can_trust_refusals
                                  : link->refusals > 0;
    if (is_closed || now_ns >= link->give_up_ns) {
        uplink_give_up(link);
    } else if (now_ns >= link->redial_ns) {
        hang_up(link);
        link->redial_ns = now_ns + carrier->attempt_s * NS_PER_S;
        if (!carrier->methods->dial(carrier, &link->error) && !link->was_up)
            link->state = UPLINK_FAILED;
    }
}

static void recover(Uplink *link)
{
    int64_t now_ns = uplink_now_ns(link);
    hang_up(link);
    link->redial_ns = now_ns + RETRY_DELAY_NS;
    if (link->state == UPLINK_UP) {
        link->state = UPLINK_DIALLING;
        link->give_up_ns = now_ns + (link->welcome.grace_s + (int64_t)CARRIER_SILENCE_S) * NS_PER_S;
    }
}

void uplink_service(Uplink *link)
{
    if (link->state == UPLINK_DIALLING)
        dial_if_due(link, uplink_now_ns(link));
    if (!link->carrier || link->state == UPLINK_FAILED)
        return;
    outbox_flush(&link->outbox);
    link->carrier->methods->service(link->carrier);
    if (link->is_broken)
        recover(link);
}

int uplink_ping_ms(const Uplink *link)
{
    bool is_up = link->state == UPLINK_UP && link->carrier;
    return is_up ? link->carrier->methods->ping_ms(link->carrier) : -1;
}

bool uplink_wait(Uplink *link, int64_t deadline_ns)
{
    int64_t remaining_ms = (deadline_ns - uplink_now_ns(link) - 1) / NS_PER_MS + 1;
    return link->carrier &&
           link->carrier->methods->wait(link->carrier, (int)MAX(MIN(remaining_ms, WAIT_MAX_MS), 0));
}

void uplink_open(Uplink *link, Carrier *carrier, const Hello *hello)
{
    link->carrier = carrier;
    link->hello = *hello;
    link->give_up_ns = uplink_now_ns(link) + carrier->first_answer_s * NS_PER_S;
    link->outbox.batch_type = &MESSAGE_ACTIONS;
    packet_delegate_bind(&link->outbox.send, send_packet, carrier);
    carrier_delegate_bind(&carrier->on_news, on_news, link);
}

bool uplink_wait_for_welcome(Uplink *link)
{
    for (uplink_service(link); link->state == UPLINK_DIALLING; uplink_service(link))
        uplink_wait(link, link->refusals ? 0 : link->give_up_ns);
    return link->state == UPLINK_UP;
}

void uplink_close(Uplink *link)
{
    hang_up(link);
    if (link->carrier)
        link->carrier->methods->destroy(link->carrier);
}
