//! Deliberately broken subjects, to show that the suite can fail.
