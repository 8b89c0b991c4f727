#include "client/web/player/tab_progress.h"

#include "client/lib/client.h"
#include "client/web/player/page.h"

static void restore_number(const char *key, int64_t *number)
{
    char text[24];
    int64_t kept;
    if (page_kept_progress(key, text, sizeof text) > 0 && text_to_int(text, &kept))
        *number = kept;
}

void progress_restore(Progress *progress, LinkOptions *options)
{
    GamePlan *plan = &options->plan;
    restore_number("seed", &plan->join.seed);
    restore_number("played", &plan->played);
    restore_number("saved", &plan->saved);
    if (!options->texts.scenario[0])
        page_kept_progress("scenario", options->texts.scenario, NAME_SIZE);
    if (page_kept_seat(progress->token, TOKEN_SIZE) > 0)
        plan->resume_token = progress->token;
}

// A solo world that has not begun is built anew, since its files may have been edited.
static void keep_seat(Progress *progress, const Game *game)
{
    const SimtraceSeat *seat = game->phase <= GAME_PLAYING ? game->seat : NULL;
    if (seat && !seat->has_state)
        return;
    bool is_shared = seat && simtrace_seat_match_size(seat) > 1;
    const char *token = seat && (is_shared || game->has_begun) ? seat->joined.token : "";
    if (!text_equal(token, progress->token))
        page_keep_seat(token, is_shared);
    TEXT_COPY(progress->token, token);
}

void progress_update(Progress *progress, const Game *game, const char *scenario)
{
    keep_seat(progress, game);
    int64_t saved = game->plan.saved + (int64_t)game->saved.count;
    // A lost episode does not count toward the link's number.
    int64_t played =
        game->phase == GAME_OVER ? game->plan.played + (int64_t)game->saved.count : game->played;
    if (progress->seed == game->seed && progress->played == played && progress->saved == saved &&
        text_equal(progress->scenario, scenario))
        return;
    progress->seed = game->seed;
    progress->played = played;
    progress->saved = saved;
    TEXT_COPY(progress->scenario, scenario);
    page_keep_progress(game->seed, played, saved, scenario);
}
