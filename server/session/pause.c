#include "server/session/pause.h"

#include <inttypes.h>
#include <jansson.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/core/seat.h"

void pause_ask(Seat *seat, int32_t frame)
{
    if (!seat->match || seat->match->pace != PACE_REALTIME)
        return;
    seat->pause.is_asked = true;
    seat->pause.frame = MIN(frame, seat->inputs.next_frame + ACTION_WINDOW);
}

static void begin(Seat *seat, int64_t now_ns)
{
    seat->pause.has_begun = true;
    seat->pause.begun_ns = now_ns;
    // A filled frame would repeat the movement, as if the keys were still held.
    seat->inputs.last.action = (Action){0};
    seat_delegate_broadcast(&seat->on_event, &(SeatEvent){SEAT_PAUSED, seat});
}

static void end(Pause *pause, int64_t now_ns)
{
    if (pause->has_begun) {
        pause->is_unnoted = true;
        pause->duration_ms = (now_ns - pause->begun_ns) / NS_PER_MS;
    }
    pause->has_begun = false;
}

bool pause_update(Seat *seat)
{
    Pause *pause = &seat->pause;
    if (!pause->is_asked || seat_is_waiting(seat))
        return false;
    int64_t now_ns = server_io_now_ns(&seat->server->io);
    bool is_solo = seat->match->size <= 1;
    bool is_reached = seat->inputs.next_frame >= pause->frame;
    if (!is_reached || (is_solo ? seat_has_actions(seat) : input_queue_ready(&seat->inputs) > 0)) {
        end(pause, now_ns);
        pause->is_asked = !is_reached;
        return false;
    }
    if (!pause->has_begun)
        begin(seat, now_ns);
    else if (now_ns - pause->begun_ns >= PAUSE_MAX_S * NS_PER_S)
        seat_request_end(seat, (SeatEnding){END_MANUAL_ABORT, STATUS_COMPLETE});
    return is_solo;
}

void pause_note(Seat *seat)
{
    if (!seat->pause.is_unnoted)
        return;
    seat->pause.is_unnoted = false;
    char data[64];
    TEXT_FORMAT(data, "{\"duration_ms\":%" PRId64 "}", seat->pause.duration_ms);
    note_delegate_broadcast(&seat->match->world->on_note,
                            &(ScriptEvent){seat->pawn, NOTE_PAUSE, data, -1, PAWN_NONE});
}

void pause_repeat(Seat *seat, const EventRow *event)
{
    if (!text_equal(event->event, NOTE_PAUSE))
        return;
    json_t *data = json_loads(event->data, 0, NULL);
    seat->pause.is_unnoted = true;
    seat->pause.duration_ms = json_integer_value(json_object_get(data, "duration_ms"));
    json_decref(data);
}
