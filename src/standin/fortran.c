// A routine with workspaces is called twice, as LAPACK has it: with lengths of -1, which asks for
// the right ones, and then to do its work.
#include "standin/fortran.h"

char fortran_work[1], fortran_real_work[1], fortran_integer_work[1];

typedef struct {
  NumberType type;
  Value answer;
  int length;
  void **argument;
} Workspace;

bool fortran_has_type(NumberType type) {
  return number_part(type) == NUMBER_F32 || number_part(type) == NUMBER_F64;
}

void *fortran_address(const Matrix *m) {
  static Value nothing;
  return m->data ? m->data : &nothing;
}

static void invoke(Fortran *routine, void **a) {
  routine(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13],
          a[14], a[15], a[16], a[17], a[18], a[19], a[20], a[21], a[22], a[23], a[24], a[25], a[26],
          a[27], a[28], a[29], a[30], a[31]);
}

static NumberType workspace_type(const void *argument, NumberType type) {
  return argument == fortran_work           ? type
         : argument == fortran_real_work    ? number_part(type)
         : argument == fortran_integer_work ? NUMBER_I32
                                            : NUMBER_OTHER;
}

void fortran_call(FortranFamily family, NumberType type, void *const *arguments) {
  void *list[FORTRAN_ARGUMENT_LIMIT], **next = list;
  Workspace spaces[3], *end = spaces;
  for (; *arguments; arguments++) {
    NumberType element = workspace_type(*arguments, type);
    if (element == NUMBER_OTHER) {
      *next++ = *arguments;
    } else if (*arguments != fortran_real_work || number_is_complex(type)) {
      *end = (Workspace){element, 0, -1, next};
      *next++ = &end->answer, *next++ = &end->length, end++;
    }
  }
  // Fortran expects the length of each letter after the arguments.
  while (next < list + FORTRAN_ARGUMENT_LIMIT) *next++ = (void *)1;

  Fortran *routine = family[2 * number_is_complex(type) + (number_part(type) == NUMBER_F64)];
  if (end > spaces) invoke(routine, list);
  for (Workspace *space = spaces; space < end; space++) {
    // A float rounds a great length down.
    space->length = creal(value_load(space->type, &space->answer, 0)) * (1 + 0x1p-20) + 1;
    *space->argument = stand_in_allocate(space->length, number_size(space->type));
  }
  invoke(routine, list);
  for (Workspace *space = spaces; space < end; space++) free(*space->argument);
}
