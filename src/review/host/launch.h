// The kernel launches in host code, with their shapes and arguments as far as the source fixes
// them.
#pragma once

#include "review/host/value.h"
#include "review/sample/sample.h"

enum { LAUNCH_MAX_ARGUMENTS = 64 };

typedef struct {
  const Token *name;
  const Function *caller;
  const Function *kernel; // NULL if its definition was not found.
  const Macro *macro;     // That makes the launch, or NULL. Then the shape's spans are in its body.
  Span call;              // From the kernel's name, or hipLaunchKernelGGL, to the last parenthesis.
  Span statement;
  Span grid, block, shared_bytes, stream; // The last two may be empty.
  Span arguments[LAUNCH_MAX_ARGUMENTS];
  unsigned argument_count;

  Shape shape;
  bool grid_is_fixed, block_is_fixed; // No input to the program can change it.
  Span loop;                          // The innermost around it, or empty.
  double repeats;                     // How often the loops around it run.
} HostLaunch;

// Returns an array of HostLaunch that owns them.
GPtrArray *launches_find(const Code *code);

// Returns an Argument for each of the kernel's parameters. Either may be NULL.
GArray *launch_arguments(const Code *code, const HostLaunch *launch, const Function *kernel);

// Binds the kernel's integer parameters to the launch's arguments, and returns how many. The launch
// may be NULL. `bindings` has room for MAX_BINDINGS.
unsigned launch_bindings(const Code *code, const HostLaunch *launch, Binding *bindings);

// Fills in a shape for a kernel whose launch does not tell it. `block` is zeros to assume one.
void shape_assume(Shape *shape, const Code *code, const Function *kernel, const unsigned block[3]);

// How often a loop runs: ASSUMED_TRIPS unless it counts between known bounds.
enum { ASSUMED_TRIPS = 101 }; // No round number, so that it can be told from a real count.
double loop_trips(const Code *code, Span loop);
