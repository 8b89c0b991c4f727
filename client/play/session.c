#include "client/play/session.h"

#include "client/lib/client.h"
#include "client/play/platform_id.h"
#include "client/play/session_pages.h"
#include "common/base/text.h"

// After a reload, the server may hear of the new connection before the end of the old one.
#define RELOAD_NS (1500 * NS_PER_MS)

const char *const SESSION_PHASE_NAMES[] = {
    "waiting",  "consent",     "instructions", "checking", "poor_link", "playing",
    "result",   "interrupted", "second_tab",   "finished", "used_up",   "out_of_time",
    "declined", "revoked",     "lost",         "left",
};

// Phases

static void enter(Session *session, SessionPhase phase)
{
    if (phase == session->phase && session->page_number > 0)
        return;
    session->phase = phase;
    session->page_number++;
    session->entered_ns = client_now_ns(session->client);
    session->first_row = 0;
    if (phase == SESSION_CHECKING)
        session->check = link_check_start(session->client);
    session->page = session_page_for_phase(session);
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
    array_free(&session->study_text);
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
        session_name_round(session);
        session->round_place = session->client->study_state.place;
        plan = (GamePlan){.episodes = 1, plan.input_settings, session->round_title, session->text};
    }
    game_free(&session->game);
    game_start(&session->game, session->client, &plan, screen);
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
    session->has_result_to_show = session->is_study;
    if (has_failed && session->client->link.state == SERVER_CONNECTION_FAILED)
        lose_server(session);
    else
        enter(session, session->is_closed ? SESSION_LEFT : SESSION_WAITING);
}

// A study

static SessionPhase phase_before_round(const Session *session)
{
    if (session->has_result_to_show)
        return session_latest_result(session).verdict == ROUND_INTERRUPTED ? SESSION_INTERRUPTED
                                                                           : SESSION_RESULT;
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
        if (client->study_state.place.out_of_time)
            return SESSION_OUT_OF_TIME;
        return session->was_unfinished ? SESSION_FINISHED : SESSION_USED_UP;
    case STUDY_BUSY:
        break;
    }
    return SESSION_WAITING;
}

// The server answers with the place, unless the link has been used with another id.
static void send_platform_id(Session *session)
{
    StudyState *study_state = &session->client->study_state;
    if (!session->link || !study_state->brief.platform_id_key[0] ||
        study_state->has_sent_platform_id)
        return;
    PlatformId id = platform_id_find(session->link, study_state->brief.platform_id_key);
    send_buffer_send(&session->client->link.send_buffer, &MESSAGE_PLATFORM_ID, &id);
    study_state->has_sent_platform_id = true;
    study_state->is_known = false;
}

static SessionPhase next_phase(Session *session)
{
    const SimtraceClient *client = session->client;
    bool is_up = client->link.state == SERVER_CONNECTION_UP;
    session->is_study = client->link.welcome.study[0] != '\0';
    if (is_up && !session->is_study)
        return SESSION_PLAYING;
    if (is_up && client->study_state.is_known)
        send_platform_id(session);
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
    // The place may move on in the other tab.
    session->has_result_to_show &= session->phase != SESSION_SECOND_TAB;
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

static void offer_answer_if_due(Session *session)
{
    if (!session_shows_result(session) || *session->page.yes)
        return;
    session->page = session_page_for_phase(session);
    session->page_number += *session->page.yes != '\0';
}

static void follow_server(Session *session, const Screen *screen)
{
    SimtraceEvent event;
    bool is_alive = simtrace_poll(session->client, 0, &event, NULL);
    if (session->phase >= SESSION_FINISHED)
        return;
    if (!is_alive) {
        lose_server(session);
    } else {
        SessionPhase phase = next_phase(session);
        phase == SESSION_PLAYING ? start_game(session, screen) : enter(session, phase);
    }
    if (session->phase == SESSION_CHECKING)
        check_link(session);
    offer_answer_if_due(session);
    simtrace_flush(session->client);
}

// The server may still be getting their actions, but the person cannot see what those do.
static void interrupt_round_if_cut_off(Session *session)
{
    Game *game = &session->game;
    if (session->is_study && game->phase == GAME_PLAYING && !game_is_paused(game) &&
        !simtrace_is_connected(session->client))
        simtrace_abort(game->seat);
}

bool session_update(Session *session, const Screen *screen)
{
    if (session->phase == SESSION_PLAYING) {
        session->was_cut_off |= !simtrace_is_connected(session->client);
        if (game_update(&session->game, screen)) {
            interrupt_round_if_cut_off(session);
            return true;
        }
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
    session->has_result_to_show &= !session_shows_result(session);
    session->has_read |= phase == SESSION_INSTRUCTIONS;
    session->has_checked |= phase == SESSION_POOR_LINK && !is_yes;
    enter(session, SESSION_WAITING);
}

const char *session_completion_url(const Session *session)
{
    return *session->page.code ? session->client->study_state.place.completion_url : "";
}

void session_quit(Session *session)
{
    session->is_closed = true;
    // A game ends by itself, once its episodes are saved.
    if (session->phase != SESSION_PLAYING && session->phase < SESSION_FINISHED)
        enter(session, SESSION_LEFT);
}
