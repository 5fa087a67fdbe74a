// Libraries report failure through GError, with a message that is ready to show to a user.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define WAVEPORT_ERROR g_quark_from_static_string("waveport")

// Sets *error and returns false, so that an error is reported and returned in one step.
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
