//! Reads a host's file with tree-sitter, and lowers it to one small syntax for all languages.

mod c;
mod c_declarations;
pub(crate) mod c_text;
mod language;
mod lowering;
pub(crate) mod macros;
mod masking;
pub(crate) mod node;
mod python;
mod rust;

use std::sync::{Arc, OnceLock};

pub use language::{
    Language, has_kernel_text, is_host, is_hosts_text, is_template, mentions_opencl,
};
use lowering::Lowering;
pub(crate) use lowering::MOST_NESTING;
use macros::Macros;
pub(crate) use masking::masked;
use node::Item;
use rustc_hash::FxHashMap;
use tree_sitter::Tree;
use wavelens_analysis::text::{SourceFile, incremental_tree};
use xxhash_rust::xxh3::xxh3_64;

/// Keeps what one version of a file leaves for the next: its tree, and its lowered items.
#[derive(Default)]
pub struct Parser {
    /// With the text that it was parsed from.
    tree: Option<(Tree, String)>,
    items: FxHashMap<(u64, u64), Arc<Item>>,
    /// How many items the last version did not share with the one before.
    pub items_lowered: usize,
}

impl Parser {
    /// The items at file scope, each with its offset. `masked` is `text` as the grammar can read it.
    pub(crate) fn items(
        &mut self,
        language: Language,
        text: &str,
        masked: String,
    ) -> Vec<(u32, Arc<Item>)> {
        let earlier =
            self.tree.take().map(|(tree, old)| incremental_tree::edited(&tree, &old, &masked));
        let tree = incremental_tree::parse(&language.grammar(), &masked, earlier.as_ref());
        let (known, mut items) = (std::mem::take(&mut self.items), Vec::new());
        self.items_lowered = 0;
        for (node, owner) in lowering::top_level(tree.root_node(), text) {
            let hash = |text: &str| xxh3_64(&text.as_bytes()[node.byte_range()]);
            let key =
                (hash(text), hash(&masked) ^ xxh3_64(owner.as_bytes()) ^ u64::from(node.kind_id()));
            let item = known.get(&key).cloned().unwrap_or_else(|| {
                self.items_lowered += 1;
                Arc::new(Lowering::item(language, text, node, owner))
            });
            self.items.insert(key, item.clone());
            items.push((node.start_byte() as u32, item));
        }
        self.tree = Some((tree, masked));
        items
    }
}

/// A file that a host in C or C++ includes. It is parsed only if one of its types is asked for.
pub struct Header {
    pub source: Arc<SourceFile>,
    pub(crate) macros: Macros,
    items: OnceLock<Vec<(u32, Arc<Item>)>>,
}

impl Header {
    pub fn new(source: Arc<SourceFile>) -> Self {
        let macros = Macros::of(&source.text, &c_text::code_only(&source.text));
        Self { source, macros, items: OnceLock::new() }
    }

    pub(crate) fn items(&self) -> &[(u32, Arc<Item>)] {
        let text = &self.source.text;
        self.items.get_or_init(|| Parser::default().items(Language::Cpp, text, text.clone()))
    }
}
