//! Lowers and checks any text, and asks the editing features about it.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (program, sources) = wavelens_fuzz::analyse(text);
    for diagnostic in program
        .diagnostics(&program.main.path, &sources, wavelens_analysis::Cancellation::NEVER)
        .unwrap()
    {
        diagnostic.text(&program.profile.gpus);
        diagnostic.range.text();
    }
    // The features take far longer than the lowering, so only some inputs go on to them.
    let Some(view) = program.view(&program.main.path).filter(|_| text.len().is_multiple_of(7))
    else {
        return;
    };
    let whole = 0..view.source().text.len() as u32;
    view.highlights(whole.clone());
    view.parameter_hints(whole);
    view.outline();
    let offsets = view.source().text.char_indices().map(|(offset, _)| offset as u32);
    for offset in offsets.rev().step_by(text.len() / 3 + 1) {
        view.hover(offset);
        view.complete(offset, &sources);
        view.signature_help(offset);
        view.definition(offset);
        view.calls_from(offset);
        if let Some(entity) = view.entity_at(offset) {
            let _ = view.rename(&entity, "renamed");
        }
    }
});
