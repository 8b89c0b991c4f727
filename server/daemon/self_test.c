#include "server/daemon/self_test.h"

#include "common/render/renderer.h"
#include "server/golden/golden.h"
#include "server/golden/hashes.txt.h"
#include "server/golden/scripted.txt.h"

// Frees `played`.
static bool compare(Bytes *played, const char *pinned, const char *name, Error *error)
{
    array_push(played, '\0');
    const char *text = (const char *)played->items;
    size_t same = 0, line_start = 0;
    int lines = 0;
    for (; text[same] && text[same] == pinned[same]; same++) {
        if (text[same] == '\n') {
            line_start = same + 1;
            lines++;
        }
    }
    bool ok = text[same] == pinned[same];
    if (!ok) {
        const char *got = text + line_start, *wanted = pinned + line_start;
        error_set(error, ERROR_FAILED, "line %d of %s is '%.*s', but this build gives '%.*s'",
                  lines + 1, name, (int)strcspn(wanted, "\n"), wanted, (int)strcspn(got, "\n"),
                  got);
    }
    array_free(played);
    return ok;
}

static bool compare_all(Error *error)
{
    Bytes played = {0};
    golden_play_worlds(&played);
    if (!compare(&played, EMBEDDED_HASHES_TXT, "hashes.txt", error))
        return false;
    if (golden_play_scripts(&played, error))
        return compare(&played, EMBEDDED_SCRIPTED_TXT, "scripted.txt", error);
    array_free(&played);
    return error_failed(error, "a golden script fails: %s", error->message);
}

const char *self_test_run(Error *error)
{
    if (!compare_all(error))
        return NULL;
    return render_best_path() != RENDER_PATH_PORTABLE
               ? "states, scripts and pixels are as pinned, on the portable and vector paths"
               : "states, scripts and pixels are as pinned, on the portable path";
}
