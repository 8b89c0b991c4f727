#include "proto/messages/mover_history.h"

#include "common/codec/msgpack_io.h"

#define FRAME_MAX (INT32_MAX / 4) // so that a client's sums of them cannot overflow

static void put_mover(Bytes *out, const Mover *mover)
{
    wire_put_array(out, 10);
    wire_put_int(out, mover->actor);
    wire_put_bool(out, mover->is_active);
    wire_put_int(out, mover->moved_frame);
    wire_put_vec3(out, mover->step_cm);
    wire_put_vec3(out, mover->heading);
    wire_put_array(out, (size_t)mover->stop_count);
    for (const Stop *stop = mover->stops; stop < mover->stops + mover->stop_count; stop++) {
        wire_put_array(out, 4);
        wire_put_vec3(out, stop->centre_cm);
        wire_put_int(out, stop->stay_frames);
    }
}

static bool is_worth_sending(const Mover *mover)
{
    return mover->is_solid && mover->has_travelled;
}

void mover_history_put(Bytes *out, const Movers *movers)
{
    size_t left = 0;
    array_for_each (mover, &movers->list)
        left += is_worth_sending(mover) && left < MOVER_HISTORY_MAX;
    if (left > 0)
        wire_put_array(out, left);
    for (const Mover *mover = movers->list.items; left > 0; mover++) {
        if (is_worth_sending(mover)) {
            put_mover(out, mover);
            left--;
        }
    }
}

static Vec3 read_lengths(Cursor *cursor)
{
    Vec3 lengths_cm = cursor_vec3(cursor);
    *cursor->failed |= !lengths_are_valid(lengths_cm);
    return lengths_cm;
}

static Mover read_mover(Cursor entry)
{
    Mover mover = {.has_travelled = true};
    mover.actor = (ActorId)cursor_int(&entry, 0, ACTOR_ID_MAX);
    mover.is_active = cursor_bool(&entry);
    mover.moved_frame = (int32_t)cursor_int(&entry, 0, FRAME_MAX);
    mover.step_cm = read_lengths(&entry);
    mover.heading = read_lengths(&entry);
    for (Cursor stops = cursor_array(&entry);
         stops.remaining > 0 && mover.stop_count < MOVER_STOPS_MAX; mover.stop_count++) {
        Cursor stop = cursor_array(&stops);
        mover.stops[mover.stop_count].centre_cm = read_lengths(&stop);
        mover.stops[mover.stop_count].stay_frames = (int32_t)cursor_int(&stop, 0, FRAME_MAX);
    }
    return mover;
}

bool mover_history_read(Span bytes, Movers *history, Error *error)
{
    Document document;
    if (!document_parse(&document, bytes, error))
        return false;
    bool failed = false;
    Cursor entries = cursor_over(&document.data, &failed);
    failed |= entries.remaining > MOVER_HISTORY_MAX;
    while (!failed && entries.remaining > 0)
        array_push(&history->list, read_mover(cursor_array(&entries)));
    document_free(&document);
    return !failed || error_input(error, "the list of movers is malformed");
}
