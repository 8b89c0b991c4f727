// Admission control: whether another episode may start, and the defaults that the server gives it.
#pragma once

#include "server/core/match.h"

typedef struct Admission {
    const ServerConfig *config;
    const ServerIo *io;
    MatchSet *matches;     // where admitted episodes run
    const Error *shortage; // if set, and of any kind but ERROR_NONE, why the disk takes no more
} Admission;

// Why a request was refused. `code` goes to the client.
typedef struct Refusal {
    const char *code;
    Error error;
} Refusal;

// Decides whether another episode may start, and fills in the tag and the images that its setup
// leaves to the server. A later failure to start it may keep the refusal's code.
bool admission_check(const Admission *admission, EpisodeSetup *setup, bool wants_images,
                     Refusal *refusal);

// Decides whether the disk has room for another episode.
bool admission_check_space(const Admission *admission, Refusal *refusal);

bool admission_check_settings(const char *settings, Error *error);

// Fills in the server's default scenario and parameters. Returns the scenario to build, or NULL.
const Scenario *admission_find_scenario(const Admission *admission, EpisodeSetup *setup,
                                        Error *error);
// The same, and then checks the parameters and rewrites them as an episode stores them.
const Scenario *admission_resolve_scenario(const Admission *admission, EpisodeSetup *setup,
                                           Error *error);
