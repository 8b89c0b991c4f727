#include "client/play/session.h"

#include <ctype.h>

#include "client/lib/client.h"
#include "common/base/text.h"

// After a reload, the server may hear of the new connection before the end of the old one.
#define RELOAD_NS (1500 * NS_PER_MS)

const char *const SESSION_PHASE_NAMES[] = {
    "waiting",    "consent",  "instructions", "checking", "poor_link", "playing", "interrupted",
    "second_tab", "finished", "used_up",      "declined", "revoked",   "lost",    "left",
};

// The page of each phase

#define PLACE_IS_KEPT "Your place is kept. Open your link again to carry on."

static SessionPage notice(const char *title, const char *text)
{
    return (SessionPage){title, text, "", "", ""};
}

static SessionPage question(const char *title, const char *text, const char *yes, const char *no)
{
    return (SessionPage){title, text, "", yes, no};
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
                    *study_state->instructions ? study_state->instructions : session->text,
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

static SessionPage with_code(const Session *session, const char *title, const char *text)
{
    return (SessionPage){title, text, session->client->study_state.place.completion_code, "", ""};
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
    bool is_invite_problem = text_equal(goodbye->code, "bad_invite") ||
                             text_equal(goodbye->code, "invite_required") ||
                             text_equal(goodbye->code, "wrong_server");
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

// May overwrite `session->text`.
static SessionPage page_for_phase(Session *session)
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
    case SESSION_INTERRUPTED:
        TEXT_FORMAT(session->text,
                    "Your place is kept, and this costs you no retry.\n\nThe cause: %s.",
                    session->was_cut_off ? "the connection was lost" : session->game.error.message);
        return question("The round was interrupted", session->text, "Carry on", "");
    case SESSION_SECOND_TAB:
        return notice("This link is already open",
                      "It is open in another tab or window, and you can play in only one at a "
                      "time. Go back to that one, or close it: the study then carries on here "
                      "within a few seconds.");
    case SESSION_FINISHED:
        return with_code(session, "Thank you",
                         "You have played every round, and all of them are saved. Give this "
                         "completion code to the researcher:");
    case SESSION_USED_UP:
        return with_code(session, "This link is used up",
                         "Every round has already been played with it. Its completion code is:");
    case SESSION_DECLINED:
        return notice("You have not agreed",
                      "No play has been recorded. If you change your mind, open your link again.");
    case SESSION_REVOKED:
        return notice("This link no longer works",
                      "It has been revoked. If you did not expect that, ask the person who sent "
                      "it for a new one.");
    case SESSION_LOST:
        return lost(session);
    case SESSION_LEFT:
        break;
    }
    return left(session);
}

// Writes the next round's name to `round_title`, and why it is played again, if it is, to `text`.
static void name_round(Session *session)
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

// Phases

static void enter(Session *session, SessionPhase phase)
{
    if (phase == session->phase && session->page_number > 0)
        return;
    session->phase = phase;
    session->page_number++;
    session->first_row = 0;
    if (phase == SESSION_CHECKING)
        session->check = link_check_start(session->client);
    session->page = page_for_phase(session);
}

void session_start(Session *session, SimtraceClient *client, const GamePlan *plan)
{
    *session = (Session){.client = client, .plan = *plan};
    enter(session, SESSION_WAITING);
}

void session_free(Session *session)
{
    game_free(&session->game);
    array_free(&session->saved);
}

static void lose_server(Session *session)
{
    const ServerConnection *link = &session->client->link;
    if (session->error.kind == ERROR_NONE)
        session->error = link->error;
    enter(session, text_equal(link->goodbye.code, "not_invited") ? SESSION_REVOKED : SESSION_LOST);
}

// Games

static void start_game(Session *session, const Screen *screen)
{
    GamePlan plan = session->plan;
    if (session->is_study) {
        name_round(session);
        plan = (GamePlan){.episodes = 1, plan.input_settings, session->round_title, session->text};
    }
    bool has_mouse = session->game.has_mouse && session->game.error.kind == ERROR_NONE;
    Ending previous = session->game.ending;
    game_free(&session->game);
    game_start(&session->game, session->client, &plan, screen);
    session->game.has_mouse = has_mouse;
    session->game.ending = previous;
    session->was_cut_off = false;
    enter(session, SESSION_PLAYING);
}

static void end_game(Session *session)
{
    const Game *game = &session->game;
    array_for_each (saved, &game->saved)
        array_push(&session->saved, *saved);
    bool has_failed = game->error.kind != ERROR_NONE;
    session->is_closed |= !session->is_study || (game->is_quitting && !has_failed);
    if (session->is_closed)
        session->error = game->error;
    if (has_failed && session->client->link.state == SERVER_CONNECTION_FAILED)
        lose_server(session);
    else
        enter(session, session->is_closed ? SESSION_LEFT
                       : has_failed       ? SESSION_INTERRUPTED
                                          : SESSION_WAITING);
}

// A study

static SessionPhase phase_before_round(const Session *session)
{
    if (!session->has_read)
        return SESSION_INSTRUCTIONS;
    if (session->phase == SESSION_POOR_LINK && !session->has_checked)
        return SESSION_POOR_LINK;
    return session->has_checked ? SESSION_PLAYING : SESSION_CHECKING;
}

static SessionPhase phase_of_place(const Session *session)
{
    const SimtraceClient *client = session->client;
    switch (client->study_state.place.stage) {
    case STUDY_ELSEWHERE:
        return client_now_ns(client) - session->second_since_ns > RELOAD_NS ? SESSION_SECOND_TAB
                                                                            : SESSION_WAITING;
    case STUDY_CONSENT:
        return session->has_answered ? SESSION_WAITING : SESSION_CONSENT;
    case STUDY_DECLINED:
        return SESSION_DECLINED;
    case STUDY_READY:
        return phase_before_round(session);
    case STUDY_FINISHED:
        return session->was_unfinished ? SESSION_FINISHED : SESSION_USED_UP;
    case STUDY_BUSY:
        break;
    }
    return SESSION_WAITING;
}

static SessionPhase next_phase(Session *session)
{
    const SimtraceClient *client = session->client;
    bool is_up = client->link.state == SERVER_CONNECTION_UP;
    session->is_study = client->link.welcome.study[0] != '\0';
    if (is_up && !session->is_study)
        return SESSION_PLAYING;
    if (!is_up || !client->study_state.is_known) {
        session->has_answered = false; // the answer may have been lost
        return SESSION_WAITING;
    }
    StudyStage stage = client->study_state.place.stage;
    session->was_unfinished |= stage != STUDY_FINISHED;
    if (stage != STUDY_ELSEWHERE)
        session->second_since_ns = 0;
    else if (!session->second_since_ns)
        session->second_since_ns = client_now_ns(client);
    return phase_of_place(session);
}

static void check_link(Session *session)
{
    if (link_check_update(&session->check, session->client))
        return;
    session->has_checked = !session->check.is_poor;
    if (session->check.is_poor)
        enter(session, SESSION_POOR_LINK);
}

static void follow_server(Session *session, const Screen *screen)
{
    SimtraceEvent event;
    bool is_alive = simtrace_poll(session->client, 0, &event, NULL);
    if (session->phase >= SESSION_FINISHED)
        return;
    if (!is_alive) {
        lose_server(session);
    } else if (session->phase != SESSION_INTERRUPTED) {
        SessionPhase phase = next_phase(session);
        phase == SESSION_PLAYING ? start_game(session, screen) : enter(session, phase);
    }
    if (session->phase == SESSION_CHECKING)
        check_link(session);
    simtrace_flush(session->client);
}

bool session_update(Session *session, const Screen *screen)
{
    if (session->phase == SESSION_PLAYING) {
        session->was_cut_off |= !simtrace_is_connected(session->client);
        if (game_update(&session->game, screen))
            return true;
        end_game(session);
    }
    if (!session->is_closed)
        follow_server(session, screen);
    return !session->is_closed;
}

// The person

void session_answer(Session *session, bool is_yes)
{
    if (!*(is_yes ? session->page.yes : session->page.no))
        return;
    SessionPhase phase = session->phase;
    if (phase == SESSION_CONSENT && session->client->link.state == SERVER_CONNECTION_UP) {
        send_buffer_send(&session->client->link.send_buffer, &MESSAGE_CONSENT,
                         &(ConsentAnswer){is_yes});
        session->has_answered = true;
    }
    session->has_read |= phase == SESSION_INSTRUCTIONS;
    session->has_checked |= phase == SESSION_POOR_LINK && !is_yes;
    enter(session, SESSION_WAITING);
}

void session_quit(Session *session)
{
    session->is_closed = true;
    // A game ends by itself, once its episodes are saved.
    if (session->phase != SESSION_PLAYING && session->phase < SESSION_FINISHED)
        enter(session, SESSION_LEFT);
}
