//! The hover over a macro: its definition, its expansion here, and its value on each GPU.

use itertools::Itertools;

use super::hover::typed_value;
use super::wording::{comment, shortened};
use super::{Block, FileView, Markup, builtin_info};
use crate::gpu::{GpuId, GpuSet};
use crate::preprocess::{Expansion, Macro, expand_again, predefined_value};
use crate::support::suggest;
use crate::text::{Token, matching_close, sym};

impl FileView<'_> {
    pub(super) fn describe_macro(
        &self,
        name: &Token,
        definition: Option<&Macro>,
        expansion: Option<&Expansion>,
        markup: &mut Markup,
    ) {
        let (unit, text) = (self.unit, name.symbol.text());
        let home = definition
            .filter(|definition| !definition.is_builtin())
            .map(|definition| unit.expanded.source(definition.name.file));
        let is_predefined = home.is_none_or(|source| source.path.as_os_str() == "<built-in>");
        match definition.filter(|definition| !definition.is_builtin()) {
            Some(definition) => markup.code(shortened(
                format!("#define {} {}", definition.heading(), definition.body_text())
                    .trim_end()
                    .into(),
            )),
            None => markup.code(&*text),
        }
        if let Some((definition, _)) =
            definition.zip(home).filter(|(_, source)| !source.is_virtual())
        {
            let range = unit.display_range(&definition.name);
            let start = range.file.line_range(range.line()).start;
            markup.0.extend(
                comment(
                    &range.file.range(
                        start
                            ..unit
                                .display_range(definition.body.last().unwrap_or(&definition.name))
                                .end,
                    ),
                )
                .map(Block::Text),
            );
        } else if !is_predefined {
            markup.text("From the build options.");
        }
        if let Some((expansion, definition)) =
            expansion.filter(|expansion| expansion.name.origin == 0).zip(definition)
        {
            self.describe_expansion(expansion, definition, markup);
        }
        if is_predefined {
            self.describe_predefined(&text, definition.is_some(), markup);
        }
    }

    fn describe_expansion(&self, expansion: &Expansion, definition: &Macro, markup: &mut Markup) {
        let (unit, tokens) = (self.unit, self.written_tokens());
        let start = tokens.partition_point(|token| token.offset < expansion.name.offset);
        let has_arguments = definition.parameters.is_some()
            && tokens.get(start + 1).is_some_and(|open| open.symbol == sym::L_PAREN);
        let end =
            has_arguments.then(|| matching_close(tokens, start + 1)).flatten().unwrap_or(start);
        let written = tokens[start..=end]
            .iter()
            .map(|token| Token { file: self.file, ..*token })
            .collect_vec();
        let expanded = expand_again(&unit.expanded, expansion.epoch, &written, &unit.profile);
        if expanded != definition.body_text() {
            markup.text("Expands to:");
            markup.code(shortened(expanded));
        }
        let whole = self.expression(
            |item, expr| unit.span(item, expr.range) == expansion.site,
            expansion.site.start,
        );
        markup.0.extend(whole.as_ref().and_then(typed_value).map(Block::Text));
    }

    fn describe_predefined(&self, name: &str, is_defined: bool, markup: &mut Markup) {
        let (gpus, profile) = (&self.unit.profile.gpus, &self.unit.profile);
        let values =
            gpus.entries().into_group_map_by(|(_, gpu)| predefined_value(name, gpu, profile));
        let is_feature =
            ["cl_", "__opencl_c", "__HAS_", "FP_FAST", "__OPENCL_VERSION", "__gfx", "__GFX"]
                .iter()
                .any(|start| name.starts_with(start));
        if values.len() > 1 || is_feature {
            let row = |(value, members): (Option<String>, Vec<(GpuId, _)>)| {
                let set = members.iter().map(|(id, _)| *id).collect::<GpuSet>();
                (
                    set.first(),
                    vec![
                        suggest::list(&gpus.describe(set), "and"),
                        value.unwrap_or("not defined".into()),
                    ],
                )
            };
            let rows = values.into_iter().map(row).sorted().map(|(_, row)| row);
            markup.0.push(Block::Table(
                [vec!["GPU".into(), "Value".into()]].into_iter().chain(rows).collect(),
            ));
        } else if !is_defined {
            return markup.text("Not defined.");
        }
        builtin_info::add_documentation(markup, name);
    }
}
