//! Links the system's OpenBLAS under the feature `lapack`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "lapack")]
    if let Err(cause) = pkg_config::probe_library("openblas") {
        for line in format!("the feature `lapack` needs OpenBLAS: {cause}").lines() {
            println!("cargo::error={line}");
        }
    }
}
