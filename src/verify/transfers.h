// Compares logs of device-to-host copies (base/transfer_log.h).
#pragma once

#include "base/output_match.h"
#include "base/transfer_log.h"

typedef struct {
  unsigned matched;
  unsigned partial; // Of those, how many were too large to be stored whole.
  unsigned varying; // Copies that the reference does not repeat.
  unsigned
      unpaired; // The reference's copies that the port has no like of, or that were not stored.
  unsigned unwritten;              // Copies with zeros where the port had written nothing.
  TransferOrigin unwritten_origin; // Of the first.

  // The first difference, as a phrase. NULL if there is none. The caller frees it.
  char *difference;
  TransferOrigin origin;
  // About the copy that holds it.
  size_t differing, compared; // Elements.
  bool by_one;                // They are integers, and each is off by 1.
  bool reordered;             // The same elements are there, in another order.
} TransferMatch;

// Whether `log` is made of whole records.
bool transfers_are_whole(GBytes *log);
unsigned transfers_count(GBytes *log);

// Returns `first` with the data dropped from each copy that `second` does not repeat.
GBytes *transfers_keep_repeated(GBytes *first, GBytes *second, Tolerance tolerance);

void transfers_match(GBytes *expected, GBytes *actual, Tolerance tolerance, TransferMatch *match);
