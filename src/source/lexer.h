#pragma once

#include "source/source.h"

// Fills in source->tokens and source->branches from source->text.
bool lexer_run(Source *source, GError **error);
