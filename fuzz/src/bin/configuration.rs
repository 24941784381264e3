//! Reads any text as wavelens.toml and as wavelens-builds.json,
//! applies it to a file, and edits it as the quick fixes do.
#![no_main]

use std::path::Path;

use wavelens_analysis::diagnostic::SettingChange;
use wavelens_analysis::options::Standard;
use wavelens_analysis::text::MemorySources;
use wavelens_driver::settings::{SettingsFiles, Target, edit, resolve};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut sources, file) = (MemorySources::default(), Path::new("/project/kernels/main.cl"));
    sources.add("/project/wavelens.toml", text);
    let config = SettingsFiles::default().above(file, &sources).expect("the file is there");
    config.mistake.as_ref().map(|mistake| mistake.range.text());
    sources.add("/project/wavelens-builds.json", text);
    let captures = SettingsFiles::default().captures(file, &sources).and_then(Result::ok);
    let target = Target { main: file, focus: file, active_gpu: None, loan: None, from_host: None };
    resolve(captures.as_ref(), None, std::slice::from_ref(&config.layer), target);
    for change in [SettingChange::Define("N=1".into()), SettingChange::Standard(Standard::Cl20)] {
        edit::apply(text, Path::new("/project"), &change);
    }
});
