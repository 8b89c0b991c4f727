// The kernels for many pixels at a time, to be included after one processor's lanes. Each mirrors
// its twin in kernels_portable.c, which says what it computes.
#pragma once

// A vector that straddles two cache lines costs twice as much, so the loops that write the
// visibility buffer start on a boundary.
WIDE static inline int first_column(Run run)
{
    return run.left & -LANES;
}

WIDE static inline void draw_run(Row row, Run run, DepthRamp ramp, Tag tag, const Face *faces)
{
    Floats from_start = columns_from(first_column(run)) - ramp.start_x;
    for (int x = first_column(run); x < run.right; x += LANES, from_start += LANES) {
        Floats inverse_depth = least(ramp.start + ramp.per_x * from_start, all(ramp.limit));
        DepthTest contest =
            contest_depths(inverse_depth, load_floats(row.inverse_depths + x), is_in_run(x, run));
        if (__builtin_expect(contest.has_tie, false)) {
            draw_run_portably(row, (Run){MAX(x, run.left), run.right}, ramp, tag, faces);
            return;
        }
        store_where(contest.wins, row.inverse_depths + x, (Words)inverse_depth);
        store_where(contest.wins, row.tags + x, all_words(tag));
    }
}

WIDE static void draw_face(Visibility buffer, const Coverage *coverage, DepthPlane depth, Tag tag,
                           const Face *faces)
{
    DepthSlope slope = depth_slope(coverage, depth);
    for (int y = coverage->top, bottom = coverage->bottom; y < bottom; y++) {
        Run run = {coverage->left[y], coverage->right[y]};
        if (run.left < run.right)
            draw_run(visibility_row(&buffer, y), run, depth_ramp(&slope, run, y), tag, faces);
    }
}

WIDE static bool has_farther(const float *inverse_depths, size_t row_stride, Patch patch,
                             float inverse_depth)
{
    for (int x = first_column(patch.columns); x < patch.columns.right; x += LANES) {
        Floats farthest = all(inverse_depth);
        for (int y = patch.top; y < patch.bottom; y++)
            farthest = least(farthest, load_floats(inverse_depths + y * row_stride + x));
        if (bits_of(is_less(farthest, all(inverse_depth)) & is_in_run(x, patch.columns)))
            return true;
    }
    return false;
}

WIDE static bool has_sunlit(const Tag *tags, size_t row_stride, Patch patch, Tag first, Tag end)
{
    Run run = patch.columns;
    for (int y = patch.bottom - 1; y >= patch.top; y--) {
        for (int x = first_column(run); x < run.right; x += LANES) {
            Words old = load(tags + y * row_stride + x);
            if (bits_of(is_in_run(x, run) & is_within(old, (int32_t)first, (int32_t)end) &
                        is_same(old & TAG_SHADOWED, all_words(0))))
                return true;
        }
    }
    return false;
}

WIDE static void draw_shadow(Visibility buffer, const Coverage *coverage, Tag first, Tag end)
{
    for (int y = coverage->top, bottom = coverage->bottom; y < bottom; y++) {
        Run run = {coverage->left[y], MAX(coverage->left[y], coverage->right[y])};
        Tag *tags = visibility_row(&buffer, y).tags;
        for (int x = first_column(run); x < run.right; x += LANES) {
            Words old = load(tags + x);
            store_where(is_in_run(x, run) & is_within(old, (int32_t)first, (int32_t)end), tags + x,
                        old | TAG_SHADOWED);
        }
    }
}

// A bit for each of 64 pixels whose right-hand neighbour has another tag.
WIDE static inline uint64_t find_changes(const Tag *tags)
{
    uint64_t same = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 64; i += LANES)
        same |= (uint64_t)bits_of(is_same(load(tags + i), load(tags + i + 1))) << i;
    return ~same;
}

// Takes many pixels at a time, because the end of each inner loop is mispredicted.
WIDE static int find_runs(const Tag *tags, int width, int *ends)
{
    int count = 0;
    for (int x = 0; x < width; x += 64) {
        for (uint64_t changes = find_changes(tags + x); changes; changes &= changes - 1) {
            ends[count] = x + 1 + __builtin_ctzll(changes);
            count += ends[count] < width;
        }
    }
    ends[count] = width;
    return count + 1;
}

WIDE static void paint_plain(PackedColor *colors, Run run, PackedColor color)
{
    for (int x = run.left; x < run.right; x += LANES)
        store(colors + x, all_words(color));
}

// Each channel is worked on in 16 bits, where from * 256 + (to - from) * weight wraps to the right
// answer.
WIDE static inline Words mix(PackedColor from, PackedColor to, Floats weight)
{
    Words whole = truncated(weight);
    Halves weights = (Halves)(whole | whole << 16);
    Halves froms = (Halves)all_words(from), tos = (Halves)all_words(to);
    Halves red_and_blue = (froms << 8) + ((tos & 0xff) - (froms & 0xff)) * weights;
    Halves green = (froms & 0xff00) + ((tos >> 8) - (froms >> 8)) * weights;
    return (Words)(red_and_blue >> 8 | (green & 0xff00));
}

typedef struct Stripes {
    Floats footprint, sum;
} Stripes;

WIDE static inline Stripes sample_stripes(const Mapping *checker, const Gradient *axis, Floats x,
                                          float y, Floats depth_cm)
{
    Floats from_eye = (axis->first + axis->per_y * y + axis->per_x * x) * depth_cm;
    Floats across = magnitude(axis->per_x - from_eye * checker->inverse_depth_per_x);
    Floats down = magnitude(axis->per_y - from_eye * checker->inverse_depth_per_y);
    Floats footprint = least((across + down) * depth_cm + FOOTPRINT_MIN, all(FOOTPRINT_MAX));

    Floats periods = (axis->at_eye + from_eye) * 0.5f;
    Floats sum = magnitude(periods - floor_of(periods) - 0.5f) * 4 - 1;
    return (Stripes){footprint, most(least(sum, footprint), -footprint)};
}

// A pixel is a long chain with a division at each end. Cut in three, more of its rounds overlap.
WIDE static void paint_checker(PackedColor *colors, Run run, PackedColor color,
                               const Mapping *checker, const float *inverse_depths, int y)
{
    // A copy cannot be changed by the stores, so it is read once and not in every round.
    Mapping pattern = *checker;
    Stripes along_u[IMAGE_SIDE_MAX / LANES], along_v[IMAGE_SIDE_MAX / LANES];
    Floats columns = columns_from(run.left);
    Floats next_depth_cm = 1 / load_floats(inverse_depths + run.left);
    for (int x = run.left, i = 0; x < run.right; x += LANES, columns += LANES, i++) {
        Floats depth_cm = next_depth_cm;
        next_depth_cm = 1 / load_floats(inverse_depths + x + LANES);
        along_u[i] = sample_stripes(&pattern, &pattern.u, columns, (float)y, depth_cm);
        along_v[i] = sample_stripes(&pattern, &pattern.v, columns, (float)y, depth_cm);
    }
    for (int x = run.left, i = 0; x < run.right; x += LANES, i++) {
        Stripes u = along_u[i], v = along_v[i];
        Floats average = u.sum * v.sum / (u.footprint * v.footprint);
        Floats contrast = (FOOTPRINT_MAX - most(u.footprint, v.footprint)) *
                          (FADE_PER_FOOTPRINT * CHECKER_CONTRAST);
        Floats weight = CHECKER_MEAN_WEIGHT + average * least(contrast, all(CHECKER_CONTRAST));
        store(colors + x, mix(0, color, weight));
    }
}

WIDE static void paint_sky(PackedColor *colors, Run run, const SkyRow *row)
{
    SkyRow sky = *row;
    for (int x = run.left; x < run.right; x += LANES) {
        Floats length = load_floats(sky.lengths + x);
        Floats weight = sky.rise * sky.gain / (sky.rise + sky.softness * length);
        store(colors + x, mix(sky.horizon_color, sky.far_color, weight));
    }
}

WIDE static inline Words encode_depths(Floats inverse_depth)
{
    Floats units = least(DEPTH_UNITS_PER_CM / inverse_depth + 0.5f, all(DEPTH_UNITS_MAX));
    return choose(is_less(all(0), inverse_depth), truncated(units), all_words(0));
}

WIDE static void finish_row(const PackedColor *colors, Row row, int width, uint8_t *rgb,
                            uint16_t *depth)
{
    int x = 0;
    for (; x + LANES <= width; x += LANES, rgb += 3 * LANES) {
        store_three_bytes(rgb, load(colors + x));
        store_two_bytes(depth + x, encode_depths(load_floats(row.inverse_depths + x)));
        store(row.inverse_depths + x, all_words(0));
        store(row.tags + x, all_words(TAG_SKY));
    }
    if (x < width)
        KERNELS_PORTABLE.finish_row(colors + x, (Row){row.inverse_depths + x, row.tags + x},
                                    width - x, rgb, depth + x);
}

#define WIDE_KERNELS                                                                            \
    {                                                                                           \
        draw_face, has_farther, has_sunlit, draw_shadow, find_runs, paint_plain, paint_checker, \
            paint_sky, finish_row                                                               \
    }
