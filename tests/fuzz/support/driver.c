// Runs a fuzz target on the files that it is given, without libFuzzer.
#include "tests/fuzz/support/fuzz.h"

int main(int argc, char **argv)
{
    Bytes input = {0};
    for (int i = 1; i < argc; i++) {
        fuzz_require(file_read(argv[i], SIZE_MAX / 2, &input));
        printf("%s ", argv[i]);
        fflush(stdout);
        puts(fuzz_one(bytes_span(&input)) ? "accepted" : "refused");
    }
    array_free(&input);
    return 0;
}
