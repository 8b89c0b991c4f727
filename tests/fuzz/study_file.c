// The file that describes a study.
#include "proto/control/study_file.h"

#include "tests/fuzz/support/fuzz.h"

bool fuzz_one(Span input)
{
    Error error = {0};
    StudyDraft draft = {0};
    bool ok = study_file_parse("a.study", input, &draft, &error);
    fuzz_require(ok || strncmp(error.message, "a.study", strlen("a.study")) == 0);
    study_free(&draft.study);
    return fuzz_verdict(ok, &error);
}
