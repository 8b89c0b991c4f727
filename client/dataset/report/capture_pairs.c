#include "client/dataset/report/capture_pairs.h"

#include "client/util/json_safe.h"
#include "common/base/random.h"

#define RESAMPLES 2000

typedef Array(double) Numbers;

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Both sort the numbers, of which there must be some.

static double median(Numbers *numbers)
{
    qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_numbers);
    return (numbers->items[(numbers->count - 1) / 2] + numbers->items[numbers->count / 2]) / 2;
}

static double nearest_rank(Numbers *numbers, size_t per_mille)
{
    qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_numbers);
    return numbers->items[(numbers->count * per_mille + 999) / 1000 - 1];
}

static bool is_measurement(const EpisodeRow *row)
{
    return text_equal(row->setup.tag, CAPTURE_PAIR_TAG) && row->setup.mode == MODE_BOT &&
           row->status == STATUS_COMPLETE && row->ending.reason != END_MANUAL_ABORT &&
           row->capture_dropped == 0 && row->frame_count <= CAPTURE_PAIR_FRAMES_MAX;
}

void capture_pairs_add_frames(CapturePairs *pairs, const EpisodeRow *row, const FrameRows *frames)
{
    if (!is_measurement(row))
        return;
    array_for_each (frame, frames)
        if ((uint32_t)frame->sim_frame < CAPTURE_PAIR_FRAMES_MAX)
            pairs->times_ms[frame->sim_frame] = frame->frame_time_ms;
}

void capture_pairs_add(CapturePairs *pairs, const EpisodeRow *row)
{
    if (!is_measurement(row))
        return;
    size_t at = 0;
    while (at < pairs->count && pairs->items[at].seed != row->setup.seed)
        at++;
    if (at == CAPTURE_PAIRS_MAX)
        return;
    CapturePair *pair = &pairs->items[at];
    bool has_images = row->setup.capture.every > 0;
    if (at == pairs->count || pair->sides[has_images].frame_count > 0)
        *pair = (CapturePair){row->setup.seed};
    pairs->count = MAX(pairs->count, at + 1);
    pair->sides[has_images].frame_count = row->frame_count;
    Numbers times_ms = {pairs->times_ms, (size_t)row->frame_count};
    pair->sides[has_images].p95_ms = times_ms.count > 0 ? nearest_rank(&times_ms, 950) : 0;
}

// Seeded, so that the same episodes always give the same interval.
static Numbers resampled_medians(const Numbers *numbers)
{
    Random random = {0};
    Numbers medians = {0}, sample = {0};
    while (medians.count < RESAMPLES) {
        sample.count = 0;
        while (sample.count < numbers->count)
            array_push(&sample, numbers->items[random_next(&random) % numbers->count]);
        array_push(&medians, median(&sample));
    }
    array_free(&sample);
    return medians;
}

json_t *capture_pairs_json(const CapturePairs *pairs)
{
    Numbers off_ms = {0}, on_ms = {0}, rises_ms = {0};
    for (const CapturePair *pair = pairs->items; pair < pairs->items + pairs->count; pair++) {
        if (pair->sides[0].frame_count > 0 && pair->sides[1].frame_count > 0) {
            array_push(&off_ms, pair->sides[0].p95_ms);
            array_push(&on_ms, pair->sides[1].p95_ms);
            array_push(&rises_ms, pair->sides[1].p95_ms - pair->sides[0].p95_ms);
        }
    }
    if (rises_ms.count == 0)
        return json_null();
    double rise_ms = median(&rises_ms);
    Numbers medians = resampled_medians(&rises_ms);
    json_t *result =
        json_pack("{sI so so so so so}", "pairs", (json_int_t)rises_ms.count, "off_ms",
                  value_number(median(&off_ms)), "on_ms", value_number(median(&on_ms)), "rise_ms",
                  value_number(rise_ms), "low_ms", value_number(nearest_rank(&medians, 25)),
                  "high_ms", value_number(nearest_rank(&medians, 975)));
    array_free(&off_ms);
    array_free(&on_ms);
    array_free(&rises_ms);
    array_free(&medians);
    return result;
}
