#include "client/play/episode_result.h"

#include "client/lib/client.h"

static EpisodeResult describe_ending(const Ending *ending, double duration_s)
{
    EpisodeResult result = {.is_good = ending_is_success(ending)};
    if (ending->reason == END_GOAL)
        TEXT_FORMAT(result.text, "Goal reached in %.1f s", duration_s);
    else if (result.is_good)
        TEXT_FORMAT(result.text, "Success in %.1f s: %s", duration_s, ending_name(ending));
    else if (ending->reason == END_SCRIPT)
        TEXT_FORMAT(result.text, "Ended: %s", ending_name(ending));
    else
        TEXT_COPY(result.text, ending->reason == END_FELL ? "You fell" : "Time ran out");
    for (char *mark = result.text; (mark = strchr(mark, '_'));)
        *mark = ' ';
    return result;
}

// Teams count from 1, and `own` may be 0.
static EpisodeResult describe_winner(const int32_t *scores, int32_t teams, int32_t own)
{
    int32_t winner = 1, second_score = INT32_MIN;
    for (int32_t team = 2; team <= teams; team++)
        if (scores[team - 1] > scores[winner - 1])
            winner = team;
    for (int32_t team = 1; team <= teams; team++)
        if (team != winner)
            second_score = MAX(second_score, scores[team - 1]);
    int32_t score = scores[winner - 1];
    EpisodeResult result = {.is_good = winner == own && score > second_score};
    if (score == second_score)
        TEXT_FORMAT(result.text, "A draw, %d to %d", score, score);
    else if (winner == own)
        TEXT_FORMAT(result.text, "Your team won, %d to %d", score, second_score);
    else
        TEXT_FORMAT(result.text, "%sTeam %d won, %d to %d", own ? "You lost. " : "", winner, score,
                    second_score);
    return result;
}

EpisodeResult episode_result_of(const SimtraceSeat *seat, int32_t teams)
{
    Ending ending = {.success = seat->closed.success};
    ending_set_name(&ending, seat->closed.end_reason);
    if (!end_reason_is_natural(ending.reason))
        return (EpisodeResult){0};
    SimtracePawn own = {0};
    simtrace_own_pawn(seat, &own);
    // Any other ending is the pawn's own, or the script's verdict.
    if (teams >= 2 && ending.reason == END_TIMEOUT)
        return describe_winner(seat->latest_snapshot.scores, MIN(teams, TEAMS_MAX), own.team);
    return describe_ending(&ending, (double)(seat->state.frame + 1) / FRAMES_PER_SECOND);
}
