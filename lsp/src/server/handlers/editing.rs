//! Completion and signature help.

use std::sync::Arc;

use itertools::Itertools;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use wavelens_analysis::diagnostic::Edit;
use wavelens_analysis::ide::{self, CompletionKind};

use super::{Extent, host, read_at};
use crate::server::protocol::capabilities::Abilities;
use crate::server::state::State;

pub async fn completion(
    state: &Arc<State>,
    params: CompletionParams,
) -> Result<Option<CompletionResponse>> {
    if let Some(kernels) =
        host::read_name(state, &params.text_document_position, host::complete).await?
    {
        return Ok(Some(kernels));
    }
    let is_triggered = params.context.is_some_and(|context| context.trigger_character.is_some());
    read_at(
        state,
        params.text_document_position,
        |_| Extent::Nearby,
        move |reading, offset| {
            let found = reading.view.complete(offset, &reading.state.workspace.project.view());
            // `>`, `<` and `/` are operators too, after which nobody wants a list.
            let before = reading.view.source().line_before(offset);
            let is_operator = before.ends_with(['>', '<', '/', '"'])
                && !before.ends_with("->")
                && !before.trim_start().starts_with('#');
            let typed =
                Edit { range: reading.view.source().range(found.typed), text: String::new() };
            let range = reading.range(&typed.written()?.range);
            let items = found.items.into_iter().filter(|_| !(is_triggered && is_operator));
            let items = items
                .enumerate()
                .map(|(rank, completion)| item(completion, rank, range, reading.state.abilities()))
                .collect();
            Some(CompletionResponse::List(CompletionList {
                is_incomplete: found.is_incomplete,
                items,
            }))
        },
    )
    .await
}

fn item(
    completion: ide::Completion,
    rank: usize,
    range: Range,
    abilities: &Abilities,
) -> CompletionItem {
    let kind = match completion.kind {
        CompletionKind::Variable => CompletionItemKind::VARIABLE,
        CompletionKind::Field => CompletionItemKind::FIELD,
        CompletionKind::Function => CompletionItemKind::FUNCTION,
        CompletionKind::Type => CompletionItemKind::CLASS,
        CompletionKind::Keyword => CompletionItemKind::KEYWORD,
        CompletionKind::Macro if completion.parameters.is_some() => CompletionItemKind::FUNCTION,
        CompletionKind::Constant | CompletionKind::Macro if abilities.all_completion_kinds => {
            CompletionItemKind::CONSTANT
        }
        CompletionKind::Constant | CompletionKind::Macro => CompletionItemKind::VALUE,
        CompletionKind::Folder if abilities.all_completion_kinds => CompletionItemKind::FOLDER,
        CompletionKind::File | CompletionKind::Folder => CompletionItemKind::FILE,
    };
    let literal = |text: &str| text.replace('\\', "\\\\").replace('$', "\\$").replace('}', "\\}");
    let snippet = completion.parameters.filter(|_| abilities.snippets).map(|names| {
        let stops = names
            .iter()
            .zip(1..)
            .map(|(name, stop)| format!("${{{stop}:{}}}", literal(name)))
            .join(", ");
        format!("{}({stops})", literal(&completion.label))
    });
    let documentation = completion.documentation.map(|text| match abilities.markdown_completion {
        true => Documentation::MarkupContent(MarkupContent {
            kind: MarkupKind::Markdown,
            value: text.into(),
        }),
        false => Documentation::String(text.into()),
    });
    CompletionItem {
        kind: Some(kind),
        tags: completion
            .lack
            .as_ref()
            .filter(|_| abilities.completion_tags)
            .map(|_| vec![CompletionItemTag::DEPRECATED]),
        detail: Some(
            [completion.detail]
                .into_iter()
                .chain(completion.lack)
                .filter(|part| !part.is_empty())
                .join(": "),
        )
        .filter(|text| !text.is_empty()),
        documentation,
        sort_text: Some(format!("{rank:03}")),
        insert_text_format: snippet.as_ref().map(|_| InsertTextFormat::SNIPPET),
        text_edit: Some(
            TextEdit::new(range, snippet.unwrap_or_else(|| completion.label.clone())).into(),
        ),
        label: completion.label,
        ..CompletionItem::default()
    }
}

pub async fn signature_help(
    state: &Arc<State>,
    at: TextDocumentPositionParams,
) -> Result<Option<SignatureHelp>> {
    read_at(
        state,
        at,
        |_| Extent::Nearby,
        |reading, offset| {
            let help = reading.view.signature_help(offset)?;
            let signatures = help
                .signatures
                .into_iter()
                .map(|overload| signature(overload, reading.state.abilities()))
                .collect();
            Some(SignatureHelp {
                signatures,
                active_signature: Some(help.active as u32),
                active_parameter: Some(help.argument as u32),
            })
        },
    )
    .await
}

fn signature(overload: ide::SignatureInfo, abilities: &Abilities) -> SignatureInformation {
    // Unlike positions, these always count UTF-16 units.
    let length = |text: &str| text.encode_utf16().count() as u32;
    let mut start = length(&overload.label) - 1 - length(&overload.parameters.join(", "));
    let parameter = |text: String| {
        let offsets = [start, start + length(&text)];
        start = offsets[1] + 2;
        let label = if abilities.parameter_offsets {
            ParameterLabel::LabelOffsets(offsets)
        } else {
            ParameterLabel::Simple(text)
        };
        ParameterInformation { label, documentation: None }
    };
    SignatureInformation {
        parameters: Some(overload.parameters.into_iter().map(parameter).collect()),
        documentation: Some(overload.documentation)
            .filter(|text| !text.is_empty())
            .map(Documentation::String),
        label: overload.label,
        active_parameter: None,
    }
}
