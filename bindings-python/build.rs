//! Has the linker put the code of a plain run side by side. It is a twentieth of all the code,
//! but scattered it makes Linux map half. `scripts/order-code` lists it.

use std::env;

fn main() -> std::io::Result<()> {
    println!("cargo:rerun-if-changed=run-order.txt");
    let variable = |name| env::var(name).unwrap_or_default();
    // Only here is the linker known to be Rust's own, and others may not read the script.
    let has_usual_linker = variable("TARGET") == "x86_64-unknown-linux-gnu"
        && variable("RUSTC_LINKER").is_empty()
        && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if has_usual_linker && variable("PROFILE") == "release" {
        let names = include_str!("run-order.txt").lines().filter(|line| !line.starts_with('#'));
        let sections: String =
            names.map(|name| format!(".text.{name}* .text.unlikely.{name}*\n")).collect();
        let script = format!("{}/run-order.ld", variable("OUT_DIR"));
        let text = format!("SECTIONS {{ .text.run : {{ *({sections}) }} }} INSERT BEFORE .text;");
        std::fs::write(&script, text)?;
        println!("cargo:rustc-link-arg=-T{script}");
    }
    Ok(())
}
