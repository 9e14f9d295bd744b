/* Takes out of an entry what must not leave the machine in a bundle or for the remote. */
#pragma once

#include "cache/entry/entry.h"

/* Drops the labels that mean something only here. Unless `keeps_source`, it also drops the source
 * that the log and the failure's message quote, and keeps each diagnostic's own line. The key stays
 * the same, and a second call changes nothing. Nobody else may hold the entry. */
void entry_redact(struct entry *entry, bool keeps_source);
