#include "client/lib/pacer.h"

#include "common/base/clock.h"
#include "common/base/maths.h"
#include "common/base/memory.h"
#include "common/scene/snapshot.h"

// A slow packet moves the deadline at once, and is forgotten over about this many frames.
#define SMOOTHING_FRAMES 64
// The clock runs at most this much fast or slow in each frame, which a player does not notice.
#define SLEW_MAX_NS (NS_PER_S / FRAMES_PER_SECOND / 20)
// Further ahead than this, as after the server has stood still, slewing would take most of a
// minute.
#define EXCESS_MAX_NS (NS_PER_S / 4)

static int64_t frames_ns(int64_t frames)
{
    return frames * NS_PER_S / FRAMES_PER_SECOND;
}

Pacer pacer_create(int32_t lead, int32_t first_frame)
{
    return (Pacer){.margin_frames = MAX(lead, 1) - 1,
                   first_frame,
                   .played_frame = first_frame - 1,
                   .arrived_frame = first_frame - 1};
}

static void set_deadline(Pacer *pacer, int32_t frame, int64_t now_ns)
{
    pacer->deadline_ns = now_ns - frames_ns(frame);
    pacer->due_ns = pacer->deadline_ns - frames_ns(pacer->margin_frames);
}

void pacer_on_action(Pacer *pacer, int32_t frame, int64_t now_ns)
{
    if (!pacer->has_started)
        set_deadline(pacer, frame, now_ns);
    pacer->has_started = true;
    pacer->given_ns[frame % ACTION_WINDOW] = now_ns;
}

void pacer_restart(Pacer *pacer, int32_t frame, int64_t now_ns)
{
    if (!pacer->has_started)
        return;
    pacer->first_frame = frame;
    pacer->due_ns = now_ns - frames_ns(frame);
    pacer->deadline_ns = pacer->due_ns + frames_ns(pacer->margin_frames);
}

// What was given at that time was there for that frame. Unlike a bare count of frames, this stays
// true however the clock has been adjusted since, so the link's delay cannot make it swing.
void pacer_on_report(Pacer *pacer, int32_t played_frame, int32_t arrived_frame, int64_t now_ns)
{
    // The clock has lost time, as it does while the computer sleeps. No action would fall due
    // again, and so none would arrive to put it right.
    if (pacer->has_started && pacer_due_frame(pacer, now_ns) <= played_frame)
        set_deadline(pacer, played_frame + 1, now_ns);

    // Only an action that arrived within this very frame says how long actions take.
    bool is_fresh = played_frame == pacer->played_frame + 1 && arrived_frame > pacer->arrived_frame;
    pacer->played_frame = played_frame;
    pacer->arrived_frame = MAX(arrived_frame, pacer->arrived_frame);
    if (!is_fresh || played_frame < pacer->first_frame)
        return;
    int64_t in_time_ns = pacer->given_ns[arrived_frame % ACTION_WINDOW] - frames_ns(played_frame);
    int64_t gain_ns = in_time_ns - pacer->deadline_ns;
    pacer->deadline_ns += gain_ns < 0 ? gain_ns : gain_ns / SMOOTHING_FRAMES;

    int64_t error_ns = pacer->deadline_ns - frames_ns(pacer->margin_frames) - pacer->due_ns;
    pacer->due_ns += MAX(MIN(error_ns, MAX(SLEW_MAX_NS, error_ns - EXCESS_MAX_NS)), -SLEW_MAX_NS);
    // A jump is better than a run of filled frames.
    pacer->due_ns = MIN(pacer->due_ns, pacer->deadline_ns);
}

int32_t pacer_due_frame(const Pacer *pacer, int64_t now_ns)
{
    if (!pacer->has_started)
        return pacer->first_frame + pacer->margin_frames;
    // The nanosecond makes up for the rounding in frames_ns.
    return (int32_t)((now_ns + 1 - pacer->due_ns) * FRAMES_PER_SECOND / NS_PER_S);
}

double pacer_phase(const Pacer *pacer, int32_t frame, int64_t now_ns)
{
    double since_ns = (double)(now_ns - pacer->due_ns - frames_ns(frame));
    return clamp(since_ns * FRAMES_PER_SECOND / NS_PER_S, 0, 1);
}
