/* struct entry_copy is declared in store.h. */
#pragma once

#include "cache/store/store.h"
