// The checks of `simtrace doctor`. They run the installed programs, as a user would.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"

typedef enum CheckSeverity {
    CHECK_OK,
    CHECK_WARNING,
    CHECK_FAILED
} CheckSeverity;

typedef struct Check {
    const char *name;
    CheckSeverity severity;
    char detail[ERROR_MESSAGE_MAX];
    char remedy[ERROR_MESSAGE_MAX]; // the way out; empty if all is well
} Check;

typedef struct CheckList {
    Array(Check) checks;
    void (*on_check)(const Check *check); // may be NULL
} CheckList;

void doctor_check_installation(CheckList *check_list);
void doctor_check_store(CheckList *check_list, const char *store);

// For those two. `remedy` is NULL if the severity is CHECK_OK.
__attribute__((format(printf, 5, 6))) void checks_add(CheckList *check_list, const char *name,
                                                      CheckSeverity severity, const char *remedy,
                                                      const char *format, ...);
