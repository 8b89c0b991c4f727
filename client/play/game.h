// The game: a person's run of episodes, one for each seed. It never blocks, and does no I/O but
// through libsimtrace. For each display frame, give it the new input events, update it and draw it.
#pragma once

#include "client/play/episode_result.h"
#include "client/play/input_settings.h"
#include "client/play/local_player.h"
#include "client/play/play_stats.h"
#include "client/play/screen.h"
#include "common/base/error.h"
#include "common/model/rows.h"

// The usual default of desktops.
#define DOUBLE_CLICK_NS (500 * NS_PER_MS)

typedef struct GamePlan {
    SimtraceJoinOptions join; // the first seed, the scenario, the tag and the images; borrowed
    int64_t episodes;         // 0 for no limit
    InputSettings input_settings;
    // Of a study's round, whose seed the server chooses; otherwise NULL. They are borrowed.
    const char *round_title, *round_note;
    CameraDef camera; // zero for the default

    // For a run that goes on from an earlier game's, as after a page's reload.
    int64_t played;           // toward `episodes`
    int64_t saved;            // in all
    const char *resume_token; // of the seat that it held, or NULL; borrowed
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
    EpisodeResult result;
} SavedEpisode;

// The latest thing that a script printed, or its failure or reload.
typedef struct ScriptMessage {
    char text[ERROR_MESSAGE_MAX];
    int64_t received_ns;
} ScriptMessage;

typedef struct Game {
    GamePhase phase;
    Array(SavedEpisode) saved;
    Error error; // why it ended early, if it did
    int64_t
        seed; // of this episode; once the game is over, the first that was not played, or was lost
    int64_t played;           // episodes that have ended
    bool has_lost_episode;    // one that was played could not be saved whole
    char scenario[NAME_SIZE]; // of the latest world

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
    int32_t teams, ended_teams;      // the highest in this episode, and in the previous one
    Ending ending;                   // of the previous episode
    EpisodeResult result;            // likewise
    int64_t lost_seed;
    PlayStats stats;
    int view_width, view_height;
    bool seat_has_old_view;
    int64_t updated_ns, resized_ns, saved_ns;
    int64_t result_until_ns, double_click_until_ns;
    int64_t hurt_ns, died_ns, killed_ns; // the latest of each, or 0
} Game;

// Borrows the client, which must have no other seats. The game must not move in memory.
void game_start(Game *game, SimtraceClient *client, const GamePlan *plan, const Screen *screen);
void game_free(Game *game);

// Those that the scenario declares. There are none while there is no world to show.
const ButtonSet *game_buttons(const Game *game);

// The world's title and goal. Each is "" if there is none, or no world to show.
const char *game_title(const Game *game);
const char *game_goal(const Game *game);
// The task's instruction, or else the goal in an episode's first seconds, or "".
const char *game_caption(const Game *game);
// Whether its world has seats for other players.
bool game_is_shared(const Game *game);

// Says what has been saved and what was lost, in a sentence or two.
void game_describe_saved(int64_t count, bool has_lost_episode, char *text, size_t size);

// Asks for another world in place of one that has not begun. It borrows the name.
void game_choose_scenario(Game *game, const char *scenario);

// Call when a click outside the game has given it the mouse. It ends a pause, while a world that
// has not begun goes on waiting.
void game_take_mouse(Game *game);

void game_handle_input(Game *game, const InputEvent *input_event);

// Call when the person can no longer play: the view is hidden, or has lost the mouse. It releases
// every key and button, and stops a solo world. It sends at once, and needs no update to follow.
// INPUT_EVENT_FOCUS_LOST does the same. Whatever starts a world also ends the pause.
void game_pause(Game *game);
bool game_is_paused(const Game *game);
// For a moment after a world has ended an episode, no input starts the next.
bool game_is_showing_result(const Game *game);

// Polls the server and sends the actions that are due. Returns false once the game is over.
bool game_update(Game *game, const Screen *screen);

void game_draw(const Game *game, Screen *screen);
