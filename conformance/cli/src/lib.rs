//! The busproof program: the reference subjects, the runner and the driver.
