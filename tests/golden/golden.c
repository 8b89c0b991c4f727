// Prints what server/golden/hashes.txt pins.
#include "server/golden/golden.h"

#include <stdio.h>

int main(void)
{
    Bytes text = {0};
    golden_play_worlds(&text);
    fwrite(text.items, 1, text.count, stdout);
    array_free(&text);
    return 0;
}
