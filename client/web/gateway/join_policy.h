// What the gateway's options ask of its players, and what they fill in for them.
#pragma once

#include "proto/messages/messages.h"

typedef struct JoinPolicy {
    bool requires_invites;
    bool no_capture;
    EpisodeSetup setup; // its scenario, parameters, tag and images, where a join gives none
    CameraDef camera;   // the same, except for a branch, which has its parent's
} JoinPolicy;

// If the message is a `join` or a `welcome` that the policy applies to, replaces `amended` with it
// as the policy makes it. Whatever it cannot read, it leaves for the receiver to judge.
bool join_policy_amend(const JoinPolicy *policy, Span message, Bytes *amended);
