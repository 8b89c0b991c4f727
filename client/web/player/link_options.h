// What a link asks for after its #, apart from the invite. docs/reference/player.md lists the keys.
#pragma once

#include "client/play/game.h"
#include "proto/messages/messages.h"

// The plan points into it, so it must not move in memory.
typedef struct LinkOptions {
    GamePlan plan;
    Hello hello;
    EpisodeSetup texts;
} LinkOptions;

bool link_options_read(LinkOptions *options, Error *error);

// Whether the person may choose what to play.
bool link_options_leave_world_open(const LinkOptions *options);
// Makes it so, also after link_options_read has failed.
void link_options_forget_world(LinkOptions *options);
