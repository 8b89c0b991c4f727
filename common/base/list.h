// An intrusive doubly linked list, for queues. A zeroed List is empty and a
// zeroed Link is in no list.
#pragma once

#include <assert.h>

#include "common/base/memory.h"

typedef struct Link {
    struct Link *previous, *next;
    struct List *list;
} Link;

typedef struct List {
    Link *first, *last;
    size_t count;
} List;

// The item that holds `link` as its `member`, or NULL if `link` is NULL.
#define LIST_ITEM(link, Type, member) ((Type *)list_item(link, offsetof(Type, member)))

// The body may unlink or free the current item, but no other.
#define list_for_each(item, list, Type, member)                                    \
    for (Type *item = LIST_ITEM((list)->first, Type, member), *item##_next = NULL; \
         item && (item##_next = LIST_ITEM(item->member.next, Type, member), 1);    \
         item = item##_next)

static inline void *list_item(Link *link, size_t offset)
{
    return link ? (char *)link - offset : NULL;
}

static inline void list_append(List *list, Link *link)
{
    assert(!link->list);
    *link = (Link){.previous = list->last, .list = list};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
    list->count++;
}

// Takes the link out of whichever list holds it, if any.
static inline void list_unlink(Link *link)
{
    List *list = link->list;
    if (!list)
        return;
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    list->count--;
    *link = (Link){0};
}

// Removes and returns the first link, or returns NULL.
static inline Link *list_pop(List *list)
{
    Link *link = list->first;
    if (!link)
        return NULL;
    list->first = link->next;
    *(link->next ? &link->next->previous : &list->last) = NULL;
    list->count--;
    *link = (Link){0};
    return link;
}

// Moves every link of `source` to the end of `list`.
static inline void list_splice(List *list, List *source)
{
    for (Link *link; (link = list_pop(source));)
        list_append(list, link);
}
