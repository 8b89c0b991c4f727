// What a game tells its player in words, in whichever way they are shown.
#include <inttypes.h>

#include "client/lib/client.h"
#include "client/play/game.h"
#include "client/play/hud.h"

#define GOAL_CAPTION_FRAMES (10 * FRAMES_PER_SECOND)

// A scenario's name may give away a study's condition.
const char *game_title(const Game *game)
{
    const SimtraceSeat *seat = game->local_player.seat;
    if (!seat)
        return "";
    const char *title = seat->joined.description.title;
    return *title || game->plan.round_title ? title : seat->joined.scenario;
}

// A study's instructions may ask for something else than its world's goal box.
const char *game_goal(const Game *game)
{
    const SimtraceSeat *seat = game->local_player.seat;
    if (!seat)
        return "";
    const char *goal = seat->joined.description.goal;
    bool is_implied = !*goal && !game->plan.round_title && seat->scene.goal_size_cm.x > 0 &&
                      !*simtrace_seat_instruction(seat);
    return is_implied ? "Reach the goal." : goal;
}

const char *game_caption(const Game *game)
{
    const SimtraceSeat *seat = game->local_player.seat;
    if (!seat)
        return "";
    const char *instruction = simtrace_seat_instruction(seat);
    bool is_early = seat->state.frame - seat->join.from_frame < GOAL_CAPTION_FRAMES;
    // Until the start the HUD's box has the goal, if its font can show it.
    bool is_in_box = !game->has_begun && hud_can_show(game_goal(game));
    return *instruction || !is_early || is_in_box ? instruction : game_goal(game);
}

bool game_is_shared(const Game *game)
{
    const SimtraceSeat *seat = game->local_player.seat;
    return seat && simtrace_seat_match_size(seat) > 1;
}

void game_describe_saved(int64_t count, bool has_lost_episode, char *text, size_t size)
{
    char saved[64] = "No episode has been saved.";
    if (count > 0)
        TEXT_FORMAT(saved, "%" PRId64 " episode%s been saved.", count,
                    count == 1 ? " has" : "s have");
    text_format(text, size, "%s%s", saved,
                has_lost_episode
                    ? " The one that you were playing was cut short. What the server had stored of "
                      "it is kept, and is marked as incomplete."
                    : "");
}
