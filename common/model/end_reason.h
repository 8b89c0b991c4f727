// Why an episode ended, and whether it was a success.
#pragma once

#include <stdbool.h>

#include "common/base/field.h"

#define END_WORD_SIZE 32 // with the terminator

// The values are in state hashes.
typedef enum EndReason {
    END_NONE,
    END_GOAL,
    END_FELL,
    END_TIMEOUT,
    END_MANUAL_ABORT,
    END_CAPTURE_ERROR,
    END_IO_ERROR,
    END_REPLAY_SOURCE_END,
    END_SCRIPT, // any other word of a script's
} EndReason;

// By EndReason, and NULL-terminated in place of END_SCRIPT. END_NONE is "".
extern const char *const END_REASON_NAMES[];

typedef struct Ending {
    EndReason reason;
    bool success;             // as the script said. Read it with ending_is_success.
    char word[END_WORD_SIZE]; // of END_SCRIPT
} Ending;

// Whether the world itself ended the episode, as opposed to something outside it.
static inline bool end_reason_is_natural(EndReason reason)
{
    return reason == END_GOAL || reason == END_FELL || reason == END_TIMEOUT ||
           reason == END_SCRIPT;
}

static inline bool ending_is_success(const Ending *ending)
{
    return ending->success || ending->reason == END_GOAL;
}

// As in `episodes.end_reason`.
static inline const char *ending_name(const Ending *ending)
{
    return ending->reason == END_SCRIPT ? ending->word : END_REASON_NAMES[ending->reason];
}

// Sets the reason and the word. Returns false if no episode can have that name.
bool ending_set_name(Ending *ending, const char *name);

// The columns `end_reason` and `success` of an Ending.
extern const FieldCodec ENDING_NAME_CODEC;
extern const FieldAccessor ENDING_SUCCESS_ACCESSOR;
