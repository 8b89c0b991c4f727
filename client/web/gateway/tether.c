#include "client/web/gateway/tether.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/store/lock.h"

#define RETRY_NS (250 * NS_PER_MS)

static bool learn_daemon(Tether *tether, Error *error)
{
    const json_t *status = tether->link.status;
    const char *address = json_string_value(json_object_get(status, "address"));
    EpisodeSetup *setup = &tether->terms->setup;
    if (!address_parse(address ? address : "", &tether->address, error))
        return false;
    if (tether->address.host == ENET_HOST_ANY)
        tether->address.host = htonl(INADDR_LOOPBACK);
    // A private daemon in its place would keep its owner from starting it again.
    tether->only_attach |= json_is_false(json_object_get(status, "private"));
    if (!tether->scenario->scenario && !tether->scenario->sets[0])
        return true;
    setup->scenario[0] = setup->params[0] = 0;
    return scenario_options_apply(tether->scenario, setup, error) &&
           daemon_link_offer(&tether->link, tether->scenario, setup, error);
}

static bool take_hold(Tether *tether, bool may_start, Error *error)
{
    if (!(may_start ? daemon_link_open : daemon_link_attach)(&tether->link, tether->store, error))
        return false;
    tether->is_held = learn_daemon(tether, error);
    if (!tether->is_held)
        daemon_link_close(&tether->link);
    return tether->is_held;
}

bool tether_open(Tether *tether, Error *error)
{
    if (tether->only_attach && access(tether->store, F_OK) != 0 && errno == ENOENT)
        return error_failed(error, "there is no store at %s. Start its daemon first: simtraced %s",
                            tether->store, tether->store);
    return (tether->only_attach && !store_is_locked(tether->store)) ||
           take_hold(tether, !tether->only_attach, error);
}

void tether_close(Tether *tether, void (*service)(void *context), void *context)
{
    if (tether->is_held)
        daemon_link_close_servicing(&tether->link, service, context);
    tether->is_held = tether->knows_key = false;
}

// The daemon says nothing unasked, so a readable socket is a closed one.
void tether_check(Tether *tether)
{
    if (!tether->is_held) {
        waitpid(-1, NULL, WNOHANG);
    } else if (poll(&(struct pollfd){tether->link.socket, POLLIN}, 1, 0) > 0) {
        tether_close(tether, NULL, NULL);
        log_warning("the daemon of %s has stopped. %s", tether->store,
                    tether->only_attach ? "Nobody can play until it is started again"
                                        : "Another starts when someone comes to play");
    }
}

void tether_learn_key(Tether *tether, Key key)
{
    tether->knows_key = tether->is_held;
    tether->key = key;
}

bool tether_reach(Tether *tether)
{
    tether_check(tether);
    if (tether->is_held || clock_now_ns() < tether->retry_ns)
        return tether->is_held;
    Error error = {0};
    if (take_hold(tether, !tether->only_attach && !store_is_locked(tether->store), &error)) {
        log_line("found a daemon on %s", tether->store);
        tether->complaint = (Error){0};
    } else if (!text_equal(error.message, tether->complaint.message)) {
        log_error("%s", error.message);
        tether->complaint = error;
    }
    tether->retry_ns = clock_now_ns() + RETRY_NS;
    return tether->is_held;
}
