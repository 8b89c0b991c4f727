#include "common/base/spelling.h"

#include <ctype.h>
#include <string.h>

#include "common/base/memory.h"

#define LENGTH_MAX 64

static bool is_same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

int spelling_distance(const char *a, const char *b)
{
    int rows = (int)strnlen(a, LENGTH_MAX), columns = (int)strnlen(b, LENGTH_MAX);
    int distances[LENGTH_MAX + 1][LENGTH_MAX + 1] = {0};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                distances[i][j] = i + j;
                continue;
            }
            int best = MIN(MIN(distances[i - 1][j], distances[i][j - 1]) + 1,
                           distances[i - 1][j - 1] + !is_same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_same_letter(a[i - 1], b[j - 2]) &&
                is_same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, distances[i - 2][j - 2] + 1);
            distances[i][j] = best;
        }
    }
    return distances[rows][columns];
}
