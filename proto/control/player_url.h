// Links to the browser player. A link carries its invite in the fragment, which a browser puts in
// no request, and so in no log.
#pragma once

#include "proto/crypto/invite.h"

#define DEFAULT_WEB_ADDRESS "127.0.0.1:7431"
#define WEB_URL_SIZE 256

// Where the page is, as a person's browser reaches it.
typedef struct WebUrl {
    char text[WEB_URL_SIZE];   // ends with a slash
    char origin[WEB_URL_SIZE]; // as a browser writes it: lower case, and no default port
    char host[WEB_URL_SIZE];
    bool is_secure;
} WebUrl;

typedef struct LinkText {
    char text[WEB_URL_SIZE + sizeof "?study#invite=" + sizeof(InviteText)];
} LinkText;

// Takes https://HOST[:PORT][/PATH], or the same with http for this machine alone.
bool web_url_parse(const char *text, WebUrl *url, Error *error);
bool web_host_is_loopback(const char *host);

// A gateway leaves its URL in the store, where it stays until the next one starts.
bool web_url_publish(const char *store, const WebUrl *url, Error *error);
// The URL for a store's links: `given` unless that is NULL, or else its latest gateway's.
bool web_url_find(const char *store, const char *given, WebUrl *url, Error *error);

// A loopback gateway lets the store's writers play without an invite. So a participant's link to
// one is marked with ?study, by which the page knows a link that has lost its fragment.
LinkText web_url_format_link(const WebUrl *url, const char *invite, bool is_participant);

// Whether any participant's invite was issued without that mark.
bool web_url_has_unmarked_invites(const char *store);
