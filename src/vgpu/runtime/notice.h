// Everything that the virtual GPU tells the user goes through here, to stderr and to the journal
// that `waveport` reads (base/vgpu_settings.h). Any thread may call these.
#pragma once

#include "codeobj/codeobj.h"

typedef enum { NOTICE_ERROR, NOTICE_WARNING, NOTICE_NOTE } NoticeSeverity;

// `place` may be NULL. A message that has been given before, word for word, is not repeated.
void notice(NoticeSeverity severity, const char *rule, const CodeobjPlace *place,
            const char *format, ...) __attribute__((format(printf, 4, 5)));

// Ends the program after an error that it cannot go on from, keeping what it has printed.
_Noreturn void notice_end_program(void);
