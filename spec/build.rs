//! `include_dir!` does not notice added or removed files, so Cargo is told to.

fn main() {
    println!("cargo::rerun-if-changed=.");
}
