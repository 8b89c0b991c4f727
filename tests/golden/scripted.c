// Prints what server/golden/scripted.txt pins.
#include <stdio.h>

#include "server/golden/golden.h"

int main(void)
{
    Bytes text = {0};
    Error error;
    bool ok = golden_play_scripts(&text, &error);
    fwrite(text.items, 1, text.count, stdout);
    array_free(&text);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}
