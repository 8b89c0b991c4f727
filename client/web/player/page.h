// What the page does for the player. client/web/page/main.js supplies these, and calls the
// functions that are marked FOR_PAGE. Text is UTF-8 with a terminator.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FROM_PAGE(name) __attribute__((import_module("page"), import_name(#name))) name
#define FOR_PAGE(name) __attribute__((export_name(#name))) name

// These write as much of a text as fits, and return its whole length, or -1 if there is none.
int FROM_PAGE(page_link_option)(const char *name, char *value, size_t size);
int FROM_PAGE(page_unread_link_key)(char *key, size_t size); // the next that was not asked for
// The keys and values that a link with an invite had besides, each pair after a ? or an &.
int FROM_PAGE(page_appended_to_link)(char *text, size_t size);
int FROM_PAGE(page_key_code)(char *code, size_t size); // of the key event that is being handled
int FROM_PAGE(page_chosen_world)(char *scenario, size_t size); // in the menu
int FROM_PAGE(page_kept_progress)(const char *name, char *value, size_t size);
int FROM_PAGE(page_kept_seat)(char *token, size_t size);
int FROM_PAGE(page_host)(char *host, size_t size);
int FROM_PAGE(page_json_member)(const char *json, const char *key, char *value, size_t size);

// For the page that follows a reload. An empty token is no seat.
void FROM_PAGE(page_keep_progress)(int64_t seed, int64_t played, int64_t saved,
                                   const char *scenario);
void FROM_PAGE(page_keep_seat)(const char *token, bool is_shared);

// `yes` and `no` label the answers. An empty text is not shown.
void FROM_PAGE(page_show_text)(const char *phase, const char *title, const char *text,
                               const char *code, const char *yes, const char *no);

// Adds a link to the text that is on show.
void FROM_PAGE(page_show_completion_url)(const char *url);
// Takes what is left of the link's keys out of the address bar.
void FROM_PAGE(page_hide_link_keys)(void);
// Leaves the link only its invite and, if it has one, its name, which becomes this one.
void FROM_PAGE(page_forget_link_world)(const char *name);

typedef enum PageGameFlag {
    PAGE_GAME_HAS_WORLD = 1,
    PAGE_GAME_HAS_BEGUN = 2,
    PAGE_GAME_IS_SHARED = 4,
    PAGE_GAME_IS_STUDY = 8,
    PAGE_GAME_IS_CUT_OFF = 16,
    PAGE_GAME_IS_QUITTING = 32,
    PAGE_GAME_OFFERS_WORLDS = 64,
} PageGameFlag;

void FROM_PAGE(page_show_game)(const char *title, const char *heading, const char *caption,
                               unsigned flags, const uint32_t *rgba, int width, int height);

// For the menu. `result` is that of the previous episode. Any of these may be empty.
void FROM_PAGE(page_describe_world)(const char *scenario, const char *title, const char *goal,
                                    const char *instruction, const char *result);
// What others must ask for to join the player. In a solo world all are empty or 0.
void FROM_PAGE(page_describe_match)(const char *match, const char *scenario, const char *params,
                                    int match_size);
// Those that the menu offers, with a line break after each.
void FROM_PAGE(page_list_worlds)(const char *scenarios);

// The scenario's buttons, in the menu's list of keys. `code` is a KeyboardEvent's, or empty.
void FROM_PAGE(page_clear_buttons)(void);
void FROM_PAGE(page_add_button)(const char *does, const char *label, const char *code);

typedef enum PageSocketState {
    PAGE_SOCKET_CONNECTING,
    PAGE_SOCKET_OPEN, // and it has sent the invite
    PAGE_SOCKET_CLOSED,
} PageSocketState;

// There is one WebSocket at a time. Closing it drops the messages that were not taken.
void FROM_PAGE(page_socket_open)(void);
void FROM_PAGE(page_socket_close)(void);
PageSocketState FROM_PAGE(page_socket_state)(void);
void FROM_PAGE(page_socket_send)(int channel, const uint8_t *message, size_t size);
// Of the oldest message that waits, without its channel. It is -1 if none does.
int FROM_PAGE(page_socket_next_size)(void);
// Returns how long ago the message arrived, in milliseconds.
double FROM_PAGE(page_socket_take)(uint8_t *message);
