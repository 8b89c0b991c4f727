// The one error type. A function that can fail takes an Error last, and returns false or NULL
// after filling it in. A message names the cause and, where there is one, the way out.
#pragma once

#include <stdbool.h>

// The values are the programs' exit statuses.
typedef enum ErrorKind {
    ERROR_NONE = 0,
    ERROR_FAILED = 1, // the work or a check failed
    ERROR_INPUT = 2,  // a wrong call, or unreadable input
} ErrorKind;

#define ERROR_MESSAGE_MAX 512

typedef struct Error {
    ErrorKind kind;
    char message[ERROR_MESSAGE_MAX];
} Error;

// The arguments may include the error's own message, to put context around it.
__attribute__((format(printf, 3, 4))) void error_set(Error *error, ErrorKind kind,
                                                     const char *format, ...);

// For `return error_failed(error, "...")`: both are false.
#define error_failed(error, ...) (error_set(error, ERROR_FAILED, __VA_ARGS__), error_false())
#define error_input(error, ...) (error_set(error, ERROR_INPUT, __VA_ARGS__), error_false())

static inline bool error_false(void)
{
    return false;
}
