// The file in which a researcher describes a study. docs/reference/studies.md is the reference.
#pragma once

#include "common/base/files.h"
#include "common/store/study.h"
#include "proto/messages/params.h"

#define STUDY_SEEDS_MAX 1000
#define STUDY_TEXT_MAX_BYTES 32768
#define STUDY_TIME_LIMIT_MAX_H 8760
// It leaves room for the rest of a pseudonym.
#define STUDY_NAME_MAX 40

typedef struct StudyDraft {
    Study study;           // without its scenario's name and files
    Path scenario;         // a shipped one's name, or a path as it was written
    int32_t scenario_line; // 0 if the file leaves it to the default
    // For naming the line of a parameter that the scenario refuses.
    struct {
        char key[2 * NAME_SIZE];
        int32_t line;
    } sets[PARAMS_MAX];
    size_t set_count;
} StudyDraft;

// Each mistake is reported as "path:line: ...". Release the draft with study_free in any case. The
// first does no I/O.
bool study_file_parse(const char *path, Span text, StudyDraft *draft, Error *error);
bool study_file_read(const char *path, StudyDraft *draft, Error *error);
