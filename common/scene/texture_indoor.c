// The built-in patterns for rooms and furniture.
#include "common/scene/texture_pattern.h"

Texel pattern_plaster(int x, int y)
{
    return (Texel){238 + wear(x, y, 1, 3) + scatter(x, y, 4, 3), 1};
}

// Stripes, with a row of diamonds in every other one.
Texel pattern_wallpaper(int x, int y)
{
    int across = x % 32, diamond = 3 * abs(across - 24) + 2 * abs(y % 32 - 16);
    int light = across == 0 || across == 16 ? 205 : across < 16 ? 241 : diamond < 14 ? 246 : 222;
    return (Texel){light + scatter(x, y, 1, 3), across < 16 ? 3 : -2};
}

Texel pattern_ceramic(int x, int y)
{
    if (inset(x % 16, y % 16, 15, 15) < 0)
        return (Texel){182, 2};
    return (Texel){238 + scatter(x / 16, y / 16, 1, 7) + 5 * rim(x % 16, y % 16, 15, 15, 1), -2};
}

Texel pattern_wood(int x, int y)
{
    int wavy_y = (y + SIDE + blotches(x, y, 32, 16, 1, 3)) % SIDE;
    return (Texel){222 + grain(x, wavy_y, 2) * 2 / 3, 9};
}

Texel pattern_fabric(int x, int y)
{
    int threads = blotches(x, y, 8, 1, 1, 11) + blotches(x, y, 1, 8, 2, 11);
    return (Texel){222 + threads + ((x + y) % 2 ? 7 : -7) + blotches(x, y, 32, 32, 3, 4), 0};
}

// Four sunken panels.
Texel pattern_door(int x, int y)
{
    int across = x < 64 ? x - 16 : x - 71, down = y < 72 ? y - 9 : y - 76,
        height = y < 72 ? 58 : 40;
    int relief =
        16 * rim(across - 7, down - 4, 27, height - 8, 1) - 34 * rim(across, down, 41, height, 2);
    bool is_panel = inset(across, down, 41, height) >= 0;
    return (Texel){(is_panel ? 216 : 230) + MIN(relief, 20) + grain(y, x, 1) / 5, 3};
}

// Four shelves of them.
Texel pattern_books(int x, int y)
{
    int shelf = y / 32, down = y % 32, book = x / 8, across = x % 8;
    if (down >= 29)
        return (Texel){215, 22};
    int top = 6 + scatter(book, shelf, 1, 4);
    if (down < top || across == 7 || scatter(book, shelf, 2, 5) == 0)
        return (Texel){60, 6};
    bool is_title = across > 1 && across < 5 && (down == top + 4 || down == top + 6 || down == 25);
    return is_title ? (Texel){245, 10}
                    : (Texel){190 + scatter(book, shelf, 3, 45), scatter(book, shelf, 4, 70)};
}

// Ranges of hills under a sun.
Texel pattern_painting(int x, int y)
{
    int brush = blotches(x, y, 8, 2, 1, 7);
    for (int range = 2; range >= 0; range--)
        if (y > 58 + 22 * range + blotches(x, 0, 32, 1, 2 + range, 16) + blotches(x, 0, 8, 1, 6, 2))
            return (Texel){190 - 38 * range + brush, 18 * range - 26};
    bool is_sun = (x - 88) * (x - 88) + (y - 28) * (y - 28) < 130;
    return is_sun ? (Texel){250, 40} : (Texel){232 + brush, y / 2 - 28};
}
