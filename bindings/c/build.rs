//! Names the library, so that programs record the name and not the path at which they were linked.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libmvr_data_c.dylib"),
        _ => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libmvr_data_c.so"),
    }
}
