// What the two telemetry commands share: some options, and where the aggregate goes.
#pragma once

#include "client/cli/command.h"
#include "client/pubg/aggregate.h"
#include "client/util/atomic_output.h"

typedef struct Destination {
    const char *path; // or NULL for standard output alone
    Output output;
} Destination;

#define PLATFORM_OPTION(origin)                                               \
    {                                                                         \
        "--platform", "P", "such as steam (the default), kakao, psn or xbox", \
            .text = &(origin).platform                                        \
    }
#define DESTINATION_OPTION(destination)                                                   \
    {                                                                                     \
        "--output", "FILE", "also write the aggregate there", .text = &(destination).path \
    }

// If it succeeds, end with destination_finish.
bool destination_open(Destination *destination, Error *error);

// Takes over the aggregate, writes it and prints it. Given NULL, it leaves `error` alone and is
// false.
bool destination_finish(Destination *destination, Command *call, json_t *aggregate, Error *error);
