#include "server/net/invite_store.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/store/layout.h"
#include "proto/wire/limits.h"

#define FILE_VERSION 1

Invitee *invite_store_find_name(const InviteStore *invites, const char *name)
{
    list_for_each (invitee, &invites->invitees, Invitee, link)
        if (text_equal(invitee->user.name, name))
            return invitee;
    return NULL;
}

User *invite_store_find_key(InviteStore *invites, const Key *key)
{
    list_for_each (invitee, &invites->invitees, Invitee, link)
        if (!invitee->is_revoked && key_equal(&invitee->key, key))
            return &invitee->user;
    return key_equal(&invites->local.key, key) ? &invites->local.user : NULL;
}

bool invite_store_is_withdrawn(const InviteStore *invites, const Key *key)
{
    array_for_each (withdrawn, &invites->withdrawn_keys)
        if (key_equal(withdrawn, key))
            return true;
    return false;
}

Invitee *invite_store_add(InviteStore *invites, const User *user, const Key *key)
{
    Invitee *invitee = memory_copy(&(Invitee){.user = *user, .key = *key}, sizeof *invitee);
    list_append(&invites->invitees, &invitee->link);
    return invitee;
}

void invite_store_remove(InviteStore *invites, Invitee *invitee)
{
    list_unlink(&invitee->link);
    list_append(&invites->removed, &invitee->link);
}

void invite_store_free(InviteStore *invites)
{
    list_splice(&invites->removed, &invites->invitees);
    for (Invitee *invitee; (invitee = LIST_ITEM(list_pop(&invites->removed), Invitee, link));)
        free(invitee);
    array_free(&invites->withdrawn_keys);
    sodium_memzero(invites, sizeof *invites);
}

// Reading

static bool key_from_hex(const char *hex, Key *key)
{
    return strlen(hex) == 2 * sizeof *key &&
           sodium_hex2bin(key->bytes, KEY_BYTES, hex, strlen(hex), NULL, NULL, NULL) == 0;
}

static bool read_invitee(InviteStore *invites, json_t *entry)
{
    const char *name, *hex;
    int may_watch, is_participant = false, has_marked_link = false;
    User user = {0};
    Key key;
    if (json_unpack(entry, "{ss ss sb si s?b s?b}", "name", &name, "public_key", &hex, "watch",
                    &may_watch, "seats", &user.max_seats, "participant", &is_participant,
                    "marked_link", &has_marked_link) != 0 ||
        !name[0] || !text_is_printable(name, strlen(name)) || !TEXT_COPY(user.name, name) ||
        invite_store_find_name(invites, name) || user.max_seats < 1 || !key_from_hex(hex, &key))
        return false;
    user.may_watch = may_watch;
    user.is_participant = is_participant;
    invite_store_add(invites, &user, &key)->has_marked_link = has_marked_link;
    return true;
}

static bool read_document(InviteStore *invites, json_t *document)
{
    const char *hex, *address;
    json_t *entries;
    if (json_unpack(document, "{ss ss so}", "server_secret_key", &hex, "address", &address,
                    "invites", &entries) != 0 ||
        !key_from_hex(hex, &invites->server.secret) || !TEXT_COPY(invites->address, address) ||
        !json_is_array(entries))
        return false;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!read_invitee(invites, json_array_get(entries, i)))
            return false;
    const json_t *withdrawn = json_object_get(document, "withdrawn_keys");
    for (size_t i = 0; i < json_array_size(withdrawn); i++) {
        Key key;
        if (!(hex = json_string_value(json_array_get(withdrawn, i))) || !key_from_hex(hex, &key))
            return false;
        array_push(&invites->withdrawn_keys, key);
    }
    return true;
}

static bool read_file(InviteStore *invites, int file, const char *path, Error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0 || (status.st_mode & (S_IRWXG | S_IRWXO)))
        return error_input(error,
                           "%s holds the server's secret key, but other users may open it. "
                           "Run: chmod 600 %s",
                           path, path);
    // Jansson's own message would quote the text, which may be the key.
    json_t *document = json_loadfd(file, 0, NULL);
    bool is_newer = json_integer_value(json_object_get(document, "version")) > FILE_VERSION;
    bool ok = !is_newer && read_document(invites, document);
    json_decref(document);
    if (is_newer)
        return error_input(error, "%s is from a newer SimTrace. Upgrade this one", path);
    return ok || error_input(error,
                             "%s is damaged. Restore it from a backup, or delete it and "
                             "invite everyone again",
                             path);
}

bool invite_store_load(InviteStore *invites, const char *store, Error *error)
{
    if (invites->is_loaded)
        return true;
    Path path = store ? path_join(store, STORE_INVITES) : (Path){0};
    size_t size;
    int file = store ? file_open_regular(path.text, &size) : -1;
    if (store && file < 0 && errno != ENOENT)
        return error_input(error, "cannot read %s: %s", path.text, strerror(errno));
    invites->server.secret = key_random();
    invites->is_loaded = file < 0 || read_file(invites, file, path.text, error);
    if (file >= 0)
        close(file);
    if (!invites->is_loaded) {
        invite_store_free(invites);
        return false;
    }
    invites->server = key_pair_of(invites->server.secret);
    invites->local_secret = key_random();
    invites->local = (Invitee){.user = {.may_watch = true, .max_seats = INT_MAX},
                               .key = key_pair_of(invites->local_secret).public};
    return true;
}

// Writing

static json_t *key_to_json(const Key *key)
{
    char hex[2 * KEY_BYTES + 1];
    return json_string(sodium_bin2hex(hex, sizeof hex, key->bytes, KEY_BYTES));
}

static json_t *document_of(const InviteStore *invites)
{
    json_t *entries = json_array();
    list_for_each (invitee, &invites->invitees, Invitee, link)
        if (!invitee->is_revoked)
            json_array_append_new(
                entries,
                json_pack("{ss so sb si sb sb}", "name", invitee->user.name, "public_key",
                          key_to_json(&invitee->key), "watch", invitee->user.may_watch, "seats",
                          invitee->user.max_seats, "participant", invitee->user.is_participant,
                          "marked_link", invitee->has_marked_link));
    json_t *withdrawn = json_array();
    array_for_each (key, &invites->withdrawn_keys)
        json_array_append_new(withdrawn, key_to_json(key));
    return json_pack("{si so ss so so}", "version", FILE_VERSION, "server_secret_key",
                     key_to_json(&invites->server.secret), "address", invites->address, "invites",
                     entries, "withdrawn_keys", withdrawn);
}

bool invite_store_save(const InviteStore *invites, const char *store, Error *error)
{
    Path path = path_join(store, STORE_INVITES), draft = path_join(store, STORE_INVITES ".new");
    json_t *document = document_of(invites);
    char *text = json_dumps(document, JSON_INDENT(2));
    json_decref(document);

    unlink(draft.text);
    int folder = open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int file = folder < 0 ? -1 : open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok = file >= 0 && text && file_write_all(file, (Span){(uint8_t *)text, strlen(text)}) &&
              fsync(file) == 0 && rename(draft.text, path.text) == 0 && fsync(folder) == 0;
    if (!ok) {
        error_set(error, ERROR_FAILED, "cannot write %s: %s", path.text, strerror(errno));
        unlink(draft.text);
    }
    if (file >= 0)
        close(file);
    if (folder >= 0)
        close(folder);
    free(text);
    return ok;
}
