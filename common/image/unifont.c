#include "common/image/unifont.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/files.h"

#ifndef __wasm__
#include <pthread.h>
#endif

#define UNIFONT_PATH "/usr/share/unifont/unifont.hex"
#define UNIFONT_MAX_BYTES ((size_t)16 * 1024 * 1024)
#define REPLACEMENT_CHARACTER 0xfffd

// Lines of "CODE:BITMAP" in hexadecimal, in order of code. It is terminated, and kept for good.
static Bytes font;

#ifdef __wasm__
bool unifont_is_installed(void)
{
    return false;
}
#else
static void read_font(void)
{
    if (file_read(UNIFONT_PATH, UNIFONT_MAX_BYTES, &font))
        array_push(&font, '\0');
    else
        array_free(&font);
}

bool unifont_is_installed(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_font);
    return font.count > 0;
}
#endif

// A binary search over the bytes. Returns NULL if there is no such line.
static const char *find_bitmap(uint32_t code_point)
{
    const char *low = (const char *)font.items, *high = low + font.count - 1;
    while (low < high) {
        const char *line = low + (high - low) / 2;
        while (line > low && line[-1] != '\n')
            line--;
        char *colon;
        unsigned long code = strtoul(line, &colon, 16);
        if (code == code_point && *colon == ':')
            return colon + 1;
        if (code < code_point)
            low = line + strcspn(line, "\n") + 1;
        else
            high = line;
    }
    return NULL;
}

UnifontGlyph unifont_glyph(uint32_t code_point)
{
    const char *bitmap = find_bitmap(code_point);
    bitmap = bitmap ? bitmap : find_bitmap(REPLACEMENT_CHARACTER);
    size_t row_digits = bitmap ? strcspn(bitmap, "\n") / UNIFONT_HEIGHT : 0;
    UnifontGlyph glyph = {row_digits == 4 ? 16 : 8};
    for (size_t y = 0; (row_digits == 2 || row_digits == 4) && y < UNIFONT_HEIGHT; y++) {
        char digits[5] = "";
        memcpy(digits, bitmap + y * row_digits, row_digits);
        glyph.rows[y] = (uint16_t)strtoul(digits, NULL, 16);
    }
    return glyph;
}
