// A store's invites, as its invites.json has them: the server's secret key, and each person's
// public one. Nothing here is enough to pose as one of the people.
#pragma once

#include "common/base/list.h"
#include "proto/invite.h"
#include "server/daemon/core/guest.h"

typedef struct Invitee {
    Link link;
    Guest guest;
    Key key;
    bool has_marked_link; // a participant whose link says outside its fragment that it is a study's
    bool is_revoked;      // and still listed only until the file has been written without them
} Invitee;

// A zeroed one has not been loaded.
typedef struct GuestList {
    bool is_loaded;
    KeyPair server;
    char address[INVITE_ADDRESS_SIZE]; // the last that was given for an invite, or empty
    List invitees;
    List former; // the core may still point to them

    // For commands on this machine, which get the secret over the control socket. It is not saved.
    Key local_secret;
    Invitee local;
} GuestList;

// Does nothing the second time. If the store has no file, or is NULL, the list is empty and has a
// new key.
bool guest_list_load(GuestList *list, const char *store, Error *error);

// Replaces the file, safely from a power cut. It only reads the list, so another thread may call
// it.
bool guest_list_save(const GuestList *list, const char *store, Error *error);

void guest_list_free(GuestList *list);

// Both return NULL if there is none. No key finds one who is revoked.
Invitee *guest_list_find_name(const GuestList *list, const char *name);
Guest *guest_list_find_key(GuestList *list, const Key *key);

Invitee *guest_list_add(GuestList *list, const Guest *guest, const Key *key);
void guest_list_remove(GuestList *list, Invitee *invitee);
