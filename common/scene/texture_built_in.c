// The textures that need no file: their table, and the patterns for buildings and ground.
#include <pthread.h>

#include "common/base/text.h"
#include "common/scene/texture.h"
#include "common/scene/texture_atlas.h"
#include "common/scene/texture_pattern.h"

// The light that a round head at the origin adds.
static int rivet(int x, int y)
{
    int distance_squared = x * x + y * y;
    if (distance_squared <= 4)
        return 15 - 18 * (x + y);
    return distance_squared <= 10 && x + y > 0 ? -55 : 0;
}

// A rivet in each corner of a rectangle.
static int rivets(int x, int y, int width, int height, int margin)
{
    return rivet(x - (x < width / 2 ? margin : width - 1 - margin),
                 y - (y < height / 2 ? margin : height - 1 - margin));
}

static Texel bricks(int x, int y)
{
    int row = y / 8, along = (x + row % 2 * 16) % SIDE, column = along / 32;
    if (inset(along % 32, y % 8, 31, 7) < 0)
        return (Texel){112 + wear(x, y, 1, 10), -4};
    int light = 205 + scatter(column, row, 4, 26) + 16 * rim(along % 32, y % 8, 31, 7, 1);
    return (Texel){light + wear(x, y, 5, 13), 5 + scatter(column, row, 8, 9)};
}

static Texel stone(int x, int y)
{
    int row = y / 32, along = (x + 64 + scatter(0, row, 1, 60)) % SIDE;
    int first_width = 36 + scatter(0, row, 2, 8), second_end = 84 + scatter(0, row, 3, 8);
    int left = along < first_width ? 0 : along < second_end ? first_width : second_end;
    int width = (along < first_width ? first_width : along < second_end ? second_end : SIDE) - left;
    if (inset(along - left, y % 32, width - 1, 31) < MAX(blotches(x, y, 4, 4, 4, 4), 0))
        return (Texel){92 + wear(x, y, 5, 10), 0};
    int relief = wear(x, y, 8, 26) - wear((x + 1) % SIDE, (y + 1) % SIDE, 8, 26);
    int light = 200 + scatter(left, row, 11, 22) + 26 * rim(along - left, y % 32, width - 1, 31, 3);
    return (Texel){light + relief * 2 / 3 + wear(x, y, 12, 11), scatter(left, row, 15, 7)};
}

// Each stone is the ground that is nearest to one of a grid of scattered points.
static Texel cobbles(int x, int y)
{
    int nearest = SIDE * SIDE, second = nearest;
    Texel tone = {0};
    for (int neighbour = 0; neighbour < 9; neighbour++) {
        int right = neighbour % 3 - 1, down = neighbour / 3 - 1;
        int column = (x / 16 + right + 8) % 8, row = (y / 16 + down + 8) % 8;
        int dx = x % 16 - 16 * right - 8 + scatter(column, row, 1, 5);
        int dy = y % 16 - 16 * down - 8 + scatter(column, row, 2, 5);
        int distance_squared = dx * dx + dy * dy;
        second = MIN(second, MAX(distance_squared, nearest));
        if (distance_squared < nearest) {
            nearest = distance_squared;
            tone = (Texel){215 + scatter(column, row, 3, 22) - 2 * (dx + dy),
                           scatter(column, row, 4, 8)};
        }
    }
    tone.light += wear(x, y, 5, 8) - 2 * MAX(56 - (second - nearest), 0);
    return tone;
}

static Texel tiles(int x, int y)
{
    int column = x / 32, row = y / 32;
    if (inset(x % 32, y % 32, 30, 30) < 0)
        return (Texel){105 + wear(x, y, 1, 8), 3};
    bool has_inlay = (column + row) % 2;
    int diamond = abs(x % 32 * 2 - 29) + abs(y % 32 * 2 - 29);
    int light = !has_inlay ? 228 : diamond < 10 || (diamond > 17 && diamond < 24) ? 222 : 178;
    light += scatter(column, row, 4, 9) + 18 * rim(x % 32, y % 32, 30, 30, 1);
    return (Texel){light + wear(x, y, 5, 7), has_inlay ? -6 : 3};
}

static Texel planks(int x, int y)
{
    int plank = x / 16, along = (y + 48 * plank) % SIDE;
    if (inset(x % 16, along, 15, SIDE - 1) < 0)
        return (Texel){80, 6};
    int light = 205 + scatter(plank, 0, 1, 20) + 14 * rim(x % 16, along, 15, SIDE - 1, 1);
    bool is_nail = (x % 16 == 3 || x % 16 == 11) && (along == 4 || along == SIDE - 6);
    return (Texel){is_nail ? 90 : light + grain(along, x, 2), 10 + scatter(plank, 0, 5, 5)};
}

static Texel panels(int x, int y)
{
    int top = y < 88 ? 0 : 88, height = y < 88 ? 87 : 39, across = x % 64, down = y - top;
    if (inset(across, down, 63, height) < 0)
        return (Texel){70, -4};
    int light = 204 + scatter(x / 64, top, 1, 12) + 36 * rim(across, down, 63, height, 2) -
                30 * rim(across - 12, down - 12, 39, height - 24, 1) +
                rivets(across, down, 63, height, 6);
    if (top > 0 && inset(across - 15, down - 14, 33, 12) >= 0)
        light += down % 4 < 2 ? 12 : -95;
    int rust = MAX(blotches(x, y, 4, 32, 2, 24) + wear(x, y, 3, 10), 0);
    return (Texel){light + blotches(x, y, 1, 16, 6, 6) - rust, rust / 2 - 5};
}

// One of four kinds of instrument, 32 texels a side.
static Texel instrument(int x, int y, int kind)
{
    int plate = 190 + 40 * rim(x, y, 31, 31, 1) - 45 * rim(x - 3, y - 3, 25, 25, 1);
    if (inset(x - 4, y - 4, 23, 23) < 0)
        return (Texel){inset(x, y, 31, 31) < 0 ? 60 : plate, -4};
    switch (kind % 4) {
    case 0: // a screen of text
        return y % 3 == 0 && x > 5 && x < 19 + scatter(kind, y, 1, 6) && scatter(x, y, 2, 4) > -3
                   ? (Texel){235, -60}
                   : (Texel){55, -16};
    case 1: // a vent
        return (Texel){70 + y % 4 * 45, -4};
    case 2: // lamps
        return x % 6 < 4 && y % 6 < 4 && scatter(x / 6, y / 6, kind, 2) >= 0
                   ? (Texel){225, 70 * scatter(x / 6, y / 6, kind + 1, 1)}
                   : (Texel){x % 6 < 4 && y % 6 < 4 ? 75 : 135, 0};
    default: // a hatch
        return (Texel){205 + rivets(x, y, 31, 31, 8), -4};
    }
}

static Texel tech(int x, int y)
{
    Texel tone;
    if (y < 24) { // two pipes, with clamps
        int around = y % 12 - 4;
        tone = (Texel){238 - 4 * around * around - (x % 64 < 6 ? 45 : 0), y < 12 ? 12 : -6};
    } else if (y < 88) {
        tone = instrument(x % 32, (y - 24) % 32, x / 32 + (y < 56 ? 0 : 6));
    } else if (y < 116) {
        tone =
            (Texel){200 + 45 * rim(x % 64, y - 88, 64, 28, 2) + rivets(x % 64, y - 88, 64, 28, 6)};
    } else { // warning stripes
        tone = (x + y) % 16 < 8 ? (Texel){220, 40} : (Texel){70, 0};
    }
    tone.light += wear(x, y, 9, 7);
    return tone;
}

static Texel grate(int x, int y)
{
    int across = x % 64, down = y % 64;
    int light = 212 + 40 * rim(across, down, 64, 64, 1) + rivets(across, down, 64, 64, 4);
    if (inset(across - 9, down - 9, 46, 46) >= 0) {
        int slot_x = (across - 9) % 16, slot_y = (down - 9) % 8;
        light -= 30 * rim(slot_x, slot_y, 14, 6, 1) + (inset(slot_x, slot_y, 14, 6) > 0 ? 135 : 0);
    }
    return (Texel){light + wear(x, y, 1, 10), blotches(x, y, 16, 16, 4, 9) - 2};
}

static Texel concrete(int x, int y)
{
    int light = 208 + wear(x, y, 1, 12) + blotches(x, y, 4, 64, 4, 10) + scatter(x, y, 5, 6) +
                scatter(0, y / 64, 6, 8) + 12 * rim(x, y % 64, SIDE, 64, 1) -
                rivet(x % 64 - 32, y % 32 - 16);
    bool is_joint = x == SIDE - 1 || y % 64 == 63, is_pit = scatter(x, y, 7, 60) == 0;
    return (Texel){light - (is_joint || is_pit ? 45 : 0), blotches(x, y, 32, 32, 8, 5)};
}

static Texel grass(int x, int y)
{
    int leaning_x = (x + 8 + blotches(x, y, 8, 8, 1, 4)) % SIDE;
    int light = 195 + blotches(leaning_x, y, 1, 4, 2, 44) + wear(x, y, 3, 17);
    return (Texel){light, 6 + blotches(x, y, 16, 16, 6, 22)};
}

static Texel sand(int x, int y)
{
    int ripple = (y + 32 + blotches(x, y, 32, 32, 1, 12) + blotches(x, y, 8, 16, 2, 3)) % 16;
    int light = 192 + (ripple < 12 ? 3 * ripple : 9 * (16 - ripple));
    return (Texel){light + wear(x, y, 3, 6) + scatter(x, y, 6, 10), 8};
}

static Texel crate(int x, int y)
{
    int from_edge = inset(x, y, SIDE, SIDE), from_brace = abs(x + y - (SIDE - 1));
    if (from_edge < 16) {
        int light = 220 + 35 * rim(x, y, SIDE, SIDE, 2) - 35 * rim(x - 14, y - 14, 100, 100, 2) +
                    rivets(x, y, SIDE, SIDE, 7);
        return (Texel){light + (y < 16 || y >= SIDE - 16 ? grain(x, y, 1) : grain(y, x, 4)), 10};
    }
    if (from_brace < 11)
        return (Texel){212 + grain((x - y + SIDE) / 2, (x + y) / 2, 7), 10};
    int shade = 14 * MAX(MAX(20 - from_edge, 15 - from_brace), 0) + (x % 16 == 0 ? 75 : 0);
    return (Texel){184 + scatter(x / 16, 0, 10, 12) + grain(y, x, 11) - shade, 12};
}

const char *const TEXTURE_BUILT_IN_NAMES[] = {
    "bricks",  "stone",    "cobbles", "tiles", "planks", "panels",   "tech",
    "grate",   "concrete", "grass",   "sand",  "crate",  "plaster",  "wallpaper",
    "ceramic", "wood",     "fabric",  "door",  "books",  "painting", NULL};
static Pattern *const PATTERNS[] = {bricks,
                                    stone,
                                    cobbles,
                                    tiles,
                                    planks,
                                    panels,
                                    tech,
                                    grate,
                                    concrete,
                                    grass,
                                    sand,
                                    crate,
                                    pattern_plaster,
                                    pattern_wallpaper,
                                    pattern_ceramic,
                                    pattern_wood,
                                    pattern_fabric,
                                    pattern_door,
                                    pattern_books,
                                    pattern_painting};
_Static_assert(COUNT_OF(PATTERNS) + 1 == COUNT_OF(TEXTURE_BUILT_IN_NAMES), "each needs a name");
_Static_assert(COUNT_OF(PATTERNS) == ATLAS_SLOTS, "each needs a slot");

static uint8_t channel(int value)
{
    return (uint8_t)MIN(MAX(value, 0), 255);
}

static Texture *make_texture(const char *name, Pattern *pattern)
{
    uint8_t rgb[SIDE][SIDE][3];
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            Texel tone = pattern(x, y);
            rgb[y][x][0] = channel(tone.light + tone.warmth);
            rgb[y][x][1] = channel(tone.light);
            rgb[y][x][2] = channel(tone.light - tone.warmth);
        }
    }
    return texture_create(name, SIDE, SIDE, (const uint8_t *)rgb);
}

// Each is made when it is first asked for, and lasts as long as the process.
const Texture *texture_built_in(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const Texture *made[COUNT_OF(PATTERNS)];
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        if (!text_equal(name, TEXTURE_BUILT_IN_NAMES[i]))
            continue;
        pthread_mutex_lock(&lock);
        if (!made[i]) {
            made[i] = make_texture(name, PATTERNS[i]);
            texture_atlas_add(i, made[i]);
        }
        pthread_mutex_unlock(&lock);
        return made[i];
    }
    return NULL;
}

bool texture_is_indoor(const char *name)
{
    for (const char *const *each = TEXTURE_BUILT_IN_NAMES + TEXTURE_FIRST_INDOOR; *each; each++)
        if (text_equal(name, *each))
            return true;
    return false;
}
