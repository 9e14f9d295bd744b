#include "client/base/fields.h"
