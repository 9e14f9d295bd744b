#include "client/base/file.h"
