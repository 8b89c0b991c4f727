// What a world tells a person about itself, as its scenario gave it to World:SetDescription. It is
// only shown, and is never stored with an episode.
#pragma once

// Buffer sizes, with the terminator.
#define WORLD_TITLE_SIZE 41
#define WORLD_GOAL_SIZE 257

// Each is one line of UTF-8, and may be empty.
typedef struct WorldDescription {
    char title[WORLD_TITLE_SIZE];
    char goal[WORLD_GOAL_SIZE];
} WorldDescription;
