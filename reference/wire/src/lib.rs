//! Envelopes, headers, faults and names of the busproof wire format, without I/O.
