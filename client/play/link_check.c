#include "client/play/link_check.h"

#include "client/lib/client.h"
#include "client/play/local_player.h"

#define PROBE_EVERY_NS (NS_PER_S / FRAMES_PER_SECOND)
#define LAST_ANSWER_MS 1000
// A hidden tab is not updated, and that says nothing about its link.
#define PAUSE_NS (900 * NS_PER_MS)
// What the lead lets a packet lose on its way.
#define SLACK_MS (LOCAL_PLAYER_LEAD * 1000 / FRAMES_PER_SECOND)
#define PING_MAX_MS 300
#define LATE_PERCENT_MAX 10

LinkCheck link_check_start(SimtraceClient *client)
{
    int64_t now_ns = client_now_ns(client);
    return (LinkCheck){now_ns, now_ns, client->study_state.probes_sent + 1};
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void conclude(LinkCheck *check)
{
    int *times_ms = check->round_trips_ms, late = check->sent - check->answered;
    qsort(times_ms, (size_t)check->answered, sizeof *times_ms, compare_ints);
    for (int i = 0; i < check->answered; i++)
        late += times_ms[i] > times_ms[0] + SLACK_MS;
    check->ping_ms = check->answered ? times_ms[check->answered / 2] : LAST_ANSWER_MS;
    check->late_percent = 100 * late / MAX(check->sent, 1);
    check->is_poor = check->ping_ms > PING_MAX_MS || check->late_percent > LATE_PERCENT_MAX;
}

// Probes go reliably, so they come back in order, and one that is lost shows as a late one.
bool link_check_update(LinkCheck *check, SimtraceClient *client)
{
    int64_t now_ns = client_now_ns(client);
    if (now_ns - check->updated_ns > PAUSE_NS)
        *check = link_check_start(client);
    check->updated_ns = now_ns;
    int answered = MIN(client->study_state.probes_answered - check->first_number + 1, check->sent);
    for (; check->answered < answered; check->answered++)
        check->round_trips_ms[check->answered] =
            (int)((now_ns - check->sent_ns[check->answered]) / NS_PER_MS);

    int64_t sending_left_ns = check->started_ns + LINK_CHECK_PROBES * PROBE_EVERY_NS - now_ns;
    if (sending_left_ns > 0 && now_ns >= check->started_ns + check->sent * PROBE_EVERY_NS) {
        check->sent_ns[check->sent++] = now_ns;
        send_buffer_send(&client->link.send_buffer, &MESSAGE_PROBE,
                         &(Probe){++client->study_state.probes_sent});
    }
    if (sending_left_ns > (check->answered == check->sent ? 0 : -LAST_ANSWER_MS * NS_PER_MS))
        return true;
    conclude(check);
    return false;
}
