#include "client/play/session.h"

#include "client/lib/client.h"
#include "client/play/session_text.h"
#include "common/base/text.h"

// After a reload, the server may hear of the new connection before the end of the old one.
#define RELOAD_NS (1500 * NS_PER_MS)

const char *const SESSION_PHASE_NAMES[] = {
    "waiting",    "consent",  "instructions", "checking", "poor_link", "playing", "interrupted",
    "second_tab", "finished", "used_up",      "declined", "revoked",   "lost",    "left",
};

static void enter(Session *session, SessionPhase phase)
{
    if (phase == session->phase && session->page_number > 0)
        return;
    session->phase = phase;
    session->page_number++;
    session->first_row = 0;
    if (phase == SESSION_CHECKING)
        session->check = link_check_start(session->client);
    session->page = session_page_for(session);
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
        session_name_round(session);
        plan = (GamePlan){.episodes = 1, plan.input_settings, session->round_title, session->text};
    }
    bool has_mouse = session->game.has_mouse && session->game.error.kind == ERROR_NONE;
    game_free(&session->game);
    game_start(&session->game, session->client, &plan, screen);
    session->game.has_mouse = has_mouse;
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

void session_take(Session *session, const InputEvent *input_event, const Screen *screen)
{
    bool quits = input_event->kind == INPUT_EVENT_CLOSE ||
                 (input_event->kind == INPUT_EVENT_PRESS && input_event->button == BUTTON_ESCAPE);
    if (session->phase == SESSION_PLAYING) {
        game_take(&session->game, input_event);
        // The game may be ending by itself, and the visit would then go on.
        session->is_closed |= quits;
    } else if (quits) {
        session->is_closed = true;
        if (session->phase < SESSION_FINISHED)
            enter(session, SESSION_LEFT);
    } else {
        session_view_take(session, input_event, screen);
    }
}
