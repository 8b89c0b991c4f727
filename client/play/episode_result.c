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

typedef struct Standing {
    int32_t leader, score, second_score; // teams count from 1
} Standing;

static Standing standing_of(const int32_t *scores, int32_t teams)
{
    int32_t leader = 1, second_score = INT32_MIN;
    for (int32_t team = 2; team <= teams; team++)
        if (scores[team - 1] > scores[leader - 1])
            leader = team;
    for (int32_t team = 1; team <= teams; team++)
        if (team != leader)
            second_score = MAX(second_score, scores[team - 1]);
    return (Standing){leader, scores[leader - 1], second_score};
}

// Each pawn has its own time, so the scores are final only for those who play last.
static EpisodeResult describe_standing(Standing standing, int32_t own_team, bool is_final)
{
    bool is_level = standing.score == standing.second_score;
    EpisodeResult result = {.is_good = standing.leader == own_team && !is_level};
    char leader[32] = "Your team", verdict[48];
    if (standing.leader != own_team)
        TEXT_FORMAT(leader, "%sTeam %d", is_final && own_team ? "You lost. " : "", standing.leader);
    if (is_level)
        TEXT_COPY(verdict, is_final ? "A draw" : "The teams are level");
    else
        TEXT_FORMAT(verdict, "%s %s", leader, is_final ? "won" : "leads");
    TEXT_FORMAT(result.text, "%s%s, %d to %d", is_final ? "" : "Your time is up. ", verdict,
                standing.score, standing.second_score);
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
    const Snapshot *last = &seat->latest_snapshot;
    if (teams >= 2 && ending.reason == END_TIMEOUT)
        return describe_standing(standing_of(last->scores, MIN(teams, TEAMS_MAX)), own.team,
                                 last->pawns.count <= 1);
    return describe_ending(&ending, (double)(seat->state.frame + 1) / FRAMES_PER_SECOND);
}
