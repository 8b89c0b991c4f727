#include "client/play/session_pages.h"

#include <ctype.h>

#include "client/lib/client.h"
#include "common/base/text.h"

// A round's result takes no answer for this long, since the person may still be playing.
#define RESULT_DELAY_NS NS_PER_S
#define PLACE_IS_KEPT "Your place is kept. Open your link again to carry on."

static SessionPage notice(const char *title, const char *text)
{
    return (SessionPage){title, text, "", "", ""};
}

static SessionPage question(const char *title, const char *text, const char *yes, const char *no)
{
    return (SessionPage){title, text, "", yes, no};
}

// Joins those that are not empty, in `study_text`.
static const char *paragraphs(Session *session, const char *first, const char *second)
{
    session->study_text.count = 0;
    bytes_format(&session->study_text, "%s%s%s", first, *first && *second ? "\n\n" : "", second);
    array_push(&session->study_text, '\0');
    return (const char *)session->study_text.items;
}

static const char *with_time_left(Session *session, const char *text)
{
    return paragraphs(session, text,
                      round_result_time_left(&session->client->study_state.place).text);
}

static SessionPage instructions(Session *session)
{
    const StudyState *study_state = &session->client->study_state;
    const StudyBrief *brief = &study_state->brief;
    const StudyPlace *place = &study_state->place;
    bool is_new =
        place->round == 1 && place->attempt == 1 && place->practice == (brief->practice_rounds > 0);
    TEXT_FORMAT(
        session->text,
        "There %s %d round%s%s. You can stop at any time, and come back with the same link.",
        brief->rounds == 1 ? "is" : "are", brief->rounds, text_plural(brief->rounds),
        brief->practice_rounds ? ", after some practice" : "");
    return question(is_new ? "Instructions" : "Welcome back",
                    with_time_left(session, *study_state->instructions ? study_state->instructions
                                                                       : session->text),
                    is_new ? "Start" : "Carry on", "");
}

static SessionPage poor_link(Session *session)
{
    TEXT_FORMAT(session->text,
                "The server takes %d ms to answer, and %d%% of its answers came late or not at "
                "all. The game may stutter, and may miss some of what you do.\n\nIt can help to "
                "move closer to your router, use a cable, turn off a VPN, or pause downloads and "
                "video calls.",
                session->check.ping_ms, session->check.late_percent);
    return question("Your connection is poor", session->text, "Check again", "Play anyway");
}

RoundResult session_latest_result(const Session *session)
{
    const StudyState *study_state = &session->client->study_state;
    return round_result_of(&session->round_place, &study_state->place, study_state->brief.retries);
}

// A server that was restarted just after a round has not said how it ended.
static const char *title_result(Session *session)
{
    const char *ending = session->game.result.text;
    TEXT_FORMAT(session->result_title, "%s%s%s", session->round_title, *ending ? ": " : " is over",
                ending);
    return session->result_title;
}

static const char *after_result_delay(const Session *session, const char *label)
{
    return client_now_ns(session->client) - session->entered_ns >= RESULT_DELAY_NS ? label : "";
}

static SessionPage round_over(Session *session)
{
    RoundResult result = session_latest_result(session);
    const char *label = result.verdict == ROUND_RETRY ? "Try again" : "Next round";
    return question(title_result(session), with_time_left(session, result.text),
                    after_result_delay(session, label), "");
}

static SessionPage round_interrupted(Session *session)
{
    const Error *error = &session->game.error;
    bool was_played = session->game.played > 0;
    TEXT_FORMAT(session->text, "%s\n\nThe cause: %s.",
                was_played ? "It starts again from its beginning. That attempt does not count, and "
                             "costs you no retry."
                           : "Your place is kept.",
                session->was_cut_off        ? "the connection was lost"
                : error->kind != ERROR_NONE ? error->message
                                            : "the round was stopped, or paused for too long");
    return question(was_played ? "The round was interrupted" : "The round could not start",
                    with_time_left(session, session->text), after_result_delay(session, "Carry on"),
                    "");
}

// The last round has no page of its own, so its result comes first.
static SessionPage study_over(Session *session, const char *title, const char *text)
{
    const StudyPlace *place = &session->client->study_state.place;
    RoundResult result =
        session->has_result_to_show ? session_latest_result(session) : (RoundResult){0};
    char last_round[sizeof result + sizeof session->result_title] = "";
    if (result.verdict != ROUND_INTERRUPTED)
        TEXT_FORMAT(last_round, "%s. %s", title_result(session), result.text);
    TEXT_FORMAT(
        session->text, "%s %s", text,
        !*place->completion_code ? "No round was finished, so there is no completion code. "
                                   "If something went wrong, tell the researcher."
        : *place->completion_url
            ? "To finish, open the address below. If it asks for a completion code, yours is:"
            : "Give this completion code to the researcher:");
    return (SessionPage){title, paragraphs(session, last_round, session->text),
                         place->completion_code, "", ""};
}

static SessionPage declined(const Session *session)
{
    const char *text = session->client->study_state.decline_text;
    return notice(
        "You have not agreed",
        *text ? text : "No play has been recorded. If you change your mind, open your link again.");
}

static SessionPage revoked(const Session *session)
{
    if (text_equal(session->client->link.goodbye.message, STUDY_WITHDRAWN_MESSAGE))
        return notice("You have been withdrawn from the study",
                      "Nothing more is recorded, and this link no longer works. You need not do "
                      "anything.");
    if (session->game.client && !session->is_study)
        return notice("This link no longer works",
                      "It has been revoked. What you played until now is kept. To play again, "
                      "ask the person who sent it for a new one.");
    return notice("This link no longer works",
                  "It has been revoked. If you asked to leave a study, you need not do anything. "
                  "If you were sent a newer link, open that one. Otherwise, tell the person who "
                  "sent it.");
}

// Writes the latest result, what was saved and any cause to `text`.
static void describe_end(Session *session, const char *cause)
{
    const Game *game = &session->game;
    char saved[256] = "The rounds that you finished are saved. " PLACE_IS_KEPT;
    if (!session->is_study)
        game_describe_saved(session->plan.saved + (int64_t)session->saved.count,
                            game->has_lost_episode, saved, sizeof saved);
    const char *result = *cause ? "" : game->result.text;
    TEXT_FORMAT(session->text, "%s%s%s%s%s%s", result, *result ? ".\n\n" : "", saved,
                *cause ? "\n\nThe cause: " : "", cause, *cause ? "." : "");
}

static SessionPage lost(Session *session)
{
    const Goodbye *goodbye = &session->client->link.goodbye;
    bool is_invite_problem =
        text_equal(goodbye->code, "bad_invite") || text_equal(goodbye->code, "invite_required") ||
        text_equal(goodbye->code, "other_person") || text_equal(goodbye->code, "wrong_server");
    if (is_invite_problem) {
        TEXT_FORMAT(session->text, "%s.", goodbye->message);
        session->text[0] = (char)toupper((unsigned char)session->text[0]);
        return notice("This link does not work", session->text);
    }
    bool has_answered = goodbye->code[0] != '\0';
    describe_end(session, has_answered ? goodbye->message : session->error.message);
    session->sequel = SEQUEL_RETRY;
    return notice(has_answered ? "The server has closed the connection"
                               : "The server cannot be reached",
                  session->text);
}

static SessionPage left(Session *session)
{
    if (session->is_study)
        return notice("You have left the study", PLACE_IS_KEPT);
    bool has_failed = session->error.kind != ERROR_NONE;
    describe_end(session, has_failed ? session->error.message : "");
    if (!has_failed) {
        session->sequel = SEQUEL_PLAY_AGAIN;
        return notice("Thank you for playing", session->text);
    }
    bool has_stopped_play = session->game.has_lost_episode || session->saved.count > 0;
    session->sequel = session->game.has_lost_episode ? SEQUEL_RETRY : SEQUEL_RETRY_OR_CHOOSE;
    return notice(has_stopped_play ? "The game had to stop" : "The game could not start",
                  session->text);
}

SessionPage session_page_for_phase(Session *session)
{
    switch (session->phase) {
    case SESSION_WAITING:
        return notice(
            session->client->link.state == SERVER_CONNECTION_UP ? "One moment" : "Connecting", "");
    case SESSION_CONSENT:
        return question("Consent", session->client->study_state.consent, "I agree",
                        "I do not agree");
    case SESSION_INSTRUCTIONS:
        return instructions(session);
    case SESSION_CHECKING:
        return notice("Checking your connection", "This takes two seconds.");
    case SESSION_POOR_LINK:
        return poor_link(session);
    case SESSION_PLAYING:
        return notice(session->round_title, "");
    case SESSION_RESULT:
        return round_over(session);
    case SESSION_INTERRUPTED:
        return round_interrupted(session);
    case SESSION_SECOND_TAB:
        return notice("This link is already open",
                      "It is open in another tab or window, and you can play in only one at a "
                      "time. Go back to that one, or close it: the study then carries on here "
                      "within a few seconds.");
    case SESSION_FINISHED:
        return study_over(session, "Thank you",
                          "You have played every round, and all of them are saved.");
    case SESSION_USED_UP:
        return study_over(session, "This link is used up",
                          "Every round has already been played with it.");
    case SESSION_OUT_OF_TIME:
        return study_over(session, "Your time is up", "The study's time limit has passed.");
    case SESSION_DECLINED:
        return declined(session);
    case SESSION_REVOKED:
        return revoked(session);
    case SESSION_LOST:
        return lost(session);
    case SESSION_LEFT:
        break;
    }
    return left(session);
}

void session_name_round(Session *session)
{
    const StudyBrief *brief = &session->client->study_state.brief;
    const StudyPlace *place = &session->client->study_state.place;
    TEXT_FORMAT(session->round_title, "%s %d of %d", place->practice ? "Practice" : "Round",
                place->round, place->practice ? brief->practice_rounds : brief->rounds);
    session->text[0] = '\0';
    if (place->retries_used > 0)
        TEXT_FORMAT(session->text, "You did not succeed: retry %d of %d. ", place->retries_used,
                    brief->retries);
    else if (place->attempt > 1)
        TEXT_COPY(session->text, "It was interrupted, so it starts again. ");
    size_t length = strlen(session->text);
    text_copy(session->text + length, sizeof session->text - length, "Click or move to start.");
}
