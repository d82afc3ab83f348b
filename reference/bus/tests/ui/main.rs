//! What the macros say about mistakes. `TRYBUILD=overwrite` rewrites the `.stderr` files.
//!
//! Each case also uses what it declares, to show that a mistake causes no further errors.

#[test]
fn mistakes_are_explained_where_they_are_made() {
    trybuild::TestCases::new().compile_fail("tests/ui/rejected/*.rs");
}

#[rustversion::attr(
    not(stable(1.95)),
    ignore = "the snapshots hold the wording of Rust 1.95"
)]
#[test]
fn the_compilers_own_errors_point_at_the_users_type() {
    trybuild::TestCases::new().compile_fail("tests/ui/compiler/*.rs");
}
