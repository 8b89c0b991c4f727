// The checks of `simtrace doctor`. They run the installed programs, as a user would.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"

typedef enum Grade {
    GRADE_OK,
    GRADE_WARNING,
    GRADE_FAILED
} Grade;

typedef struct Check {
    const char *name;
    Grade grade;
    char detail[ERROR_MESSAGE_MAX];
    char remedy[ERROR_MESSAGE_MAX]; // the way out; empty if all is well
} Check;

typedef struct Examination {
    Array(Check) checks;
    void (*on_check)(const Check *check); // may be NULL
} Examination;

void examine_installation(Examination *examination);
void examine_store(Examination *examination, const char *store);

// For those two. `remedy` is NULL if the grade is GRADE_OK.
__attribute__((format(printf, 5, 6))) void examination_add(Examination *examination,
                                                           const char *name, Grade grade,
                                                           const char *remedy, const char *format,
                                                           ...);
