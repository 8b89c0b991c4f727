// What a shot struck. The rows call it a `hit` whatever it met, a wall included, and give only the
// actor's name, so this looks the actor up in the scene of that frame.
#pragma once

#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/read/match_teams.h"

typedef enum ShotOutcome {
    SHOT_STRUCK_TARGET,
    SHOT_STRUCK_PAWN, // that is not known to be of the shooter's team
    SHOT_STRUCK_CHARACTER,
    SHOT_STRUCK_TEAM_MATE,
    SHOT_STRUCK_SCENERY, // any other actor
    SHOT_STRUCK_NOTHING,
    SHOT_OUTCOME_COUNT,
} ShotOutcome;

extern const char *const SHOT_OUTCOME_NAMES[SHOT_OUTCOME_COUNT];

static inline bool shot_outcome_is_hit(ShotOutcome outcome)
{
    return outcome <= SHOT_STRUCK_CHARACTER;
}

// Whether it is the last of a shot's three events.
bool event_is_shot_outcome(const EventRow *event);

// Start it as `{episode, source}`. Rising frames are cheapest.
typedef struct ShotClassifier {
    const Episode *episode;
    const Source *source; // that it was read from
    bool has_teams;
    MatchTeams teams;
    ScenePlayback *playback; // NULL until it is needed
} ShotClassifier;

// For an event that event_is_shot_outcome accepts. Fails as scene_playback_seek does. Another
// engine's episode has no scene: its targets are the actors whose names start with "target".
bool shot_classify(ShotClassifier *classifier, const EventRow *event, ShotOutcome *outcome,
                   Error *error);
void shot_classifier_free(ShotClassifier *classifier);
