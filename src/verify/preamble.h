// The includes that open a source file, as headers that can be compiled ahead of it.
#pragma once

#include "verify/compile_line.h"

#define PREAMBLE_NAME "preamble.h"

// Returns an array of the choices, the largest first. Each is a GTree from path to text: the header
// PREAMBLE_NAME, and the port's headers that it reaches. It holds nothing else of the project's, so
// equal choices serve any project. The last is empty, which leaves what clang includes by itself.
GPtrArray *preamble_choices(const CompileLine *line);
