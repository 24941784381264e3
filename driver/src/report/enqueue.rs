//! What a call of `enqueue_kernel`, or of a query function, becomes.

use std::cmp::Reverse;

use serde::Serialize;
use wavelens_analysis::ide::{Block, Markup};
use wavelens_analysis::text::FileRange;
use wavelens_codegen::{Enqueue, Kernel};

use super::Report;

#[derive(Serialize)]
pub struct EnqueueInfo {
    pub line: Option<u32>,
    /// The kernel, function or block's kernel that makes the call.
    pub caller: String,
    pub runtime_call: String,
    pub literal_bytes: u64,
    pub captures: Vec<CaptureInfo>,
    pub local_sizes: u32,
}

#[derive(Serialize)]
pub struct CaptureInfo {
    pub offset: u64,
    pub size: u64,
    /// Null where the compiler's fields cannot be matched to the source's.
    pub declaration: Option<String>,
}

impl Report<'_> {
    pub fn call_range(&self, enqueue: &Enqueue) -> Option<FileRange> {
        Some(self.places.range(self.places.find(enqueue.call?)?))
    }

    pub(super) fn enqueues(&self, block: &Kernel) -> Vec<EnqueueInfo> {
        let info = |enqueue: &Enqueue| EnqueueInfo {
            line: self.call_range(enqueue).map(|range| range.written().line().number()),
            caller: enqueue.caller.clone()
                + if enqueue.caller.contains("_block_invoke") { "_kernel" } else { "" },
            runtime_call: enqueue.runtime_call.clone(),
            literal_bytes: enqueue.literal_bytes,
            captures: self.captures(block, enqueue),
            local_sizes: enqueue.local_sizes,
        };
        block.enqueues.iter().map(info).collect()
    }

    /// clang orders the captures by alignment, and keeps the source's order among equals.
    fn captures(&self, block: &Kernel, enqueue: &Enqueue) -> Vec<CaptureInfo> {
        // Opaque values, such as queues and events, are pointers.
        const HANDLE_BYTES: u64 = 8;
        let start = block.anchor.and_then(|anchor| self.places.find(anchor));
        let mut named = start.map(|start| self.places.unit.captures(start)).unwrap_or_default();
        named.sort_by_key(|capture| {
            Reverse(capture.layout.map_or(HANDLE_BYTES, |layout| layout.alignment))
        });
        let is_complete = named.len() == enqueue.captures.len();
        let capture = |&(offset, size): &(u64, u64)| {
            let fits = named.iter().position(|capture| {
                capture.layout.map_or(size >= HANDLE_BYTES, |layout| layout.size == size)
            });
            CaptureInfo {
                offset,
                size,
                declaration: fits
                    .filter(|_| is_complete)
                    .map(|index| named.remove(index).declaration),
            }
        };
        enqueue.captures.iter().map(capture).collect()
    }

    pub(super) fn describe_enqueues(&self, block: &Kernel, markup: &mut Markup) {
        for (enqueue, info) in block.enqueues.iter().zip(self.enqueues(block)) {
            let mut lines = vec![format!(
                "{} calls {}, with the runtime handle {}.",
                info.caller, info.runtime_call, enqueue.handle
            )];
            if info.runtime_call.contains("varargs") {
                lines.push(format!(
                    "It passes the local sizes as a count and an array, size_t[{}].",
                    info.local_sizes
                ));
            }
            if info.runtime_call.contains("enqueue") {
                lines.push(
                    "The kernel that enqueues gets hidden_default_queue and hidden_completion_action as arguments, and the host \
                     must create a device queue (CL_QUEUE_ON_DEVICE)."
                        .into(),
                );
            }
            lines.push(format!("The block's literal has {} bytes:", info.literal_bytes));
            markup.text(lines.join("\n"));
            let header = [(0, 4, "size"), (4, 4, "alignment"), (8, 8, "function")]
                .map(|(offset, size, name)| (offset, size, name.to_owned()));
            let captures = info.captures.into_iter().map(|capture| {
                (capture.offset, capture.size, capture.declaration.unwrap_or("a capture".into()))
            });
            let rows = header
                .into_iter()
                .chain(captures)
                .map(|(offset, size, name)| vec![offset.to_string(), size.to_string(), name]);
            markup.0.push(Block::Table(
                [["Offset", "Size", "Field"].map(String::from).to_vec()]
                    .into_iter()
                    .chain(rows)
                    .collect(),
            ));
        }
    }
}
