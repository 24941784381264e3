//! Reads any text as assembly, and explains its instructions.
#![no_main]

use wavelens_codegen::isa::{Assembly, explain};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let assembly = Assembly::new(text);
    assembly.locate(text.len() % 64);
    assembly.calls_from("k");
    let listing = assembly.listing(&["k"], &mut |_| None);
    wavelens_codegen::cost::Mix::of(listing.instructions());
    text.lines().for_each(|line| drop(explain(line)));
});
