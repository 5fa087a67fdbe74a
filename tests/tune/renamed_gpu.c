// Links to the virtual GPU, and replaces only the call that names it.
#include <stdio.h>

int hipDeviceGetName(char *name, int size, int device) {
  snprintf(name, size, "Test GPU %d", device);
  return 0;
}
