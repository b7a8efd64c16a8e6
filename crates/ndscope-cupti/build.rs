//! Tells `ndscope-launch` where this crate's source is, so that it can build the injected library.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}/src", env!("CARGO_MANIFEST_DIR"));
}
