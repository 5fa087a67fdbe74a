// Finds the line of an original file that a line of its port came from.
#pragma once

// A line that the port added gives the original's line after it. If either file cannot be read, the
// line is returned as it is.
unsigned line_in_original(const char *original_path, const char *port_path, unsigned line);
