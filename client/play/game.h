// The game: a person's run of episodes, one for each seed. It never blocks, and does no I/O but
// through libsimtrace. For each display frame, give it the new input events, update it and draw it.
#pragma once

#include "client/play/input_settings.h"
#include "client/play/local_player.h"
#include "client/play/play_stats.h"
#include "client/play/screen.h"
#include "common/base/error.h"
#include "common/model/rows.h"

typedef struct GamePlan {
    SimtraceJoinOptions join; // the first seed, the scenario, the tag and the images; borrowed
    int64_t episodes;         // 0 for no limit
    InputSettings input_settings;
    // Of a study's round, whose seed the server chooses; otherwise NULL. They are borrowed.
    const char *round_title, *round_note;
    CameraDef camera; // zero for the default
} GamePlan;

typedef enum GamePhase {
    GAME_JOINING,
    GAME_READY, // the world stands still, and nothing is recorded, until the player acts
    GAME_PLAYING,
    GAME_LEAVING, // the episode has been told to end
    GAME_SAVING,  // no episode follows
    GAME_OVER,
} GamePhase;

typedef struct SavedEpisode {
    char episode_id[ID_SIZE];
    int64_t seed;
    char end_reason[NAME_SIZE];
    int32_t frame_count, filled_frames;
} SavedEpisode;

// The latest thing that a script printed, or its failure or reload.
typedef struct ScriptMessage {
    char text[ERROR_MESSAGE_MAX];
    int64_t received_ns;
} ScriptMessage;

typedef struct Game {
    GamePhase phase;
    Array(SavedEpisode) saved;
    Error error;    // why it ended early, if it did
    int64_t seed;   // of this episode; once the game is over, the first that was not played
    int64_t played; // episodes that have ended

    SimtraceClient *client;
    GamePlan plan;
    SimtraceSeat *seat;       // NULL from GAME_SAVING on
    int open_seats;           // that one, and those that are being saved
    LocalPlayer local_player; // its seat is NULL while there is no world to show
    bool has_begun;           // the player has started this episode
    bool wants_start, wants_next_seed, is_quitting;
    bool has_mouse;
    bool is_down[BUTTON_COUNT];
    Tilt look_stick;
    ScriptMessage printed, reloaded; // `reloaded` also has failures
    ScriptMessage event;             // the name of the latest that the scenario recorded
    int32_t health;                  // in the latest state
    Ending ending;                   // of the previous episode
    PlayStats stats;
    int view_width, view_height;
    bool seat_has_old_view;
    int64_t updated_ns, resized_ns, saved_ns;
    int64_t hurt_ns, died_ns, killed_ns; // the latest of each, or 0
} Game;

// Borrows the client, which must have no other seats. The game must not move in memory.
void game_start(Game *game, SimtraceClient *client, const GamePlan *plan, const Screen *screen);
void game_free(Game *game);

// Those that the scenario declares. There are none while there is no world to show.
const ButtonSet *game_buttons(const Game *game);

void game_handle_input(Game *game, const InputEvent *input_event);

// Call when the person can no longer play: the view is hidden, or has lost the mouse. It releases
// every control, and stops a solo world. It sends at once, and needs no update to follow.
// INPUT_EVENT_FOCUS_LOST does the same. Whatever starts a world also ends the pause.
void game_pause(Game *game);
bool game_is_paused(const Game *game);

// Polls the server and sends the actions that are due. Returns false once the game is over.
bool game_update(Game *game, const Screen *screen);

void game_draw(const Game *game, Screen *screen);
