//! A crate's modules, and which of them name which, read from its source without its tests.
//!
//! A method call has no path, so it counts only through the type that it is called on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

/// Segments from the crate's root, which is the empty path.
pub type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    /// Each name that a `use` brings in, with its path as written.
    imports: BTreeMap<String, Vec<String>>,
    /// The modules before `::*`.
    globs: Vec<Vec<String>>,
    defined: BTreeSet<String>,
    /// Every path in its code, as written. A `pub use` only passes a name on, and is not among them.
    mentioned: Vec<Vec<String>>,
}

#[derive(Default)]
pub struct ModuleTree(BTreeMap<ModulePath, Module>);

fn is_for_tests(attributes: &[syn::Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.filter(|list| list.path.is_ident("cfg")).any(|list| list.tokens.to_string() == "test")
}

fn attributes(item: &syn::Item) -> &[syn::Attribute] {
    match item {
        syn::Item::Const(item) => &item.attrs,
        syn::Item::Fn(item) => &item.attrs,
        syn::Item::Impl(item) => &item.attrs,
        syn::Item::Mod(item) => &item.attrs,
        syn::Item::Struct(item) => &item.attrs,
        syn::Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

fn defined_name(item: &syn::Item) -> Option<&syn::Ident> {
    match item {
        syn::Item::Const(item) => Some(&item.ident),
        syn::Item::Enum(item) => Some(&item.ident),
        syn::Item::Fn(item) => Some(&item.sig.ident),
        syn::Item::Macro(item) => item.ident.as_ref(),
        syn::Item::Static(item) => Some(&item.ident),
        syn::Item::Struct(item) => Some(&item.ident),
        syn::Item::Trait(item) => Some(&item.ident),
        syn::Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

fn joined(path: &[String], last: impl ToString) -> Vec<String> {
    [path, &[last.to_string()]].concat()
}

impl Module {
    fn import(&mut self, prefix: &[String], tree: &syn::UseTree, is_passed_on: bool) {
        let mut add = |original: &syn::Ident, name: &syn::Ident| {
            let path = if original == "self" { prefix.into() } else { joined(prefix, original) };
            let name =
                if name == "self" { prefix[prefix.len() - 1].clone() } else { name.to_string() };
            self.mentioned.extend((!is_passed_on).then(|| path.clone()));
            self.imports.insert(name, path);
        };
        match tree {
            syn::UseTree::Name(name) => add(&name.ident, &name.ident),
            syn::UseTree::Rename(name) => add(&name.ident, &name.rename),
            // An enum's variants come from where it does.
            syn::UseTree::Glob(_) if prefix[prefix.len() - 1].starts_with(char::is_uppercase) => {
                self.mentioned.push(prefix.into())
            }
            syn::UseTree::Glob(_) => self.globs.push(prefix.into()),
            syn::UseTree::Path(path) => {
                self.import(&joined(prefix, &path.ident), &path.tree, is_passed_on)
            }
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.import(prefix, tree, is_passed_on))
            }
        }
    }

    /// A macro's arguments are not parsed, so their paths are found by their `::`.
    fn scan(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Vec::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(mark) if mark.as_char() == ':' => colons += 1,
                token => {
                    if std::mem::take(&mut colons) != 2 {
                        self.mention(std::mem::take(&mut path));
                    }
                    match token {
                        TokenTree::Ident(name) => path.push(name.to_string()),
                        TokenTree::Group(group) => self.scan(group.stream()),
                        _ => {}
                    }
                }
            }
        }
        self.mention(path);
    }

    /// A lone name in lower case is most likely a variable, even if a module has that name too.
    fn mention(&mut self, path: Vec<String>) {
        if path.len() > 1 || path.iter().any(|name| name.starts_with(char::is_uppercase)) {
            self.mentioned.push(path);
        }
    }
}

impl<'ast> Visit<'ast> for Module {
    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        self.import(&[], &item.tree, !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_expr_call(&mut self, call: &'ast syn::ExprCall) {
        if let syn::Expr::Path(function) = &*call.func {
            self.mentioned.extend(function.path.get_ident().map(|name| vec![name.to_string()]));
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone());
    }

    fn visit_impl_item_fn(&mut self, method: &'ast syn::ImplItemFn) {
        if !is_for_tests(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    /// `pub(in crate::a)` says who may use an item, and uses nothing.
    fn visit_visibility(&mut self, _: &'ast syn::Visibility) {}
}

fn parse(file: &Path) -> Vec<syn::Item> {
    let text = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{file:?}: {error}")).items
}

impl ModuleTree {
    /// From a crate's lib.rs or main.rs.
    pub fn read(root: &Path) -> Self {
        let mut tree = Self::default();
        tree.add(Vec::new(), &parse(root), root.parent().unwrap());
        tree
    }

    fn add(&mut self, path: ModulePath, items: &[syn::Item], folder: &Path) {
        let mut module = Module::default();
        for item in items.iter().filter(|item| !is_for_tests(attributes(item))) {
            let syn::Item::Mod(child) = item else {
                module.defined.extend(defined_name(item).map(ToString::to_string));
                module.visit_item(item);
                continue;
            };
            let folder = folder.join(child.ident.to_string());
            let items = match &child.content {
                Some((_, items)) => items,
                None if folder.join("mod.rs").is_file() => &parse(&folder.join("mod.rs")),
                None => &parse(&folder.with_extension("rs")),
            };
            self.add(joined(&path, &child.ident), items, &folder);
        }
        self.0.insert(path, module);
    }

    /// The module that defines what `path` names in `module`, through any `use`; `None` for what is
    /// local or another crate's.
    fn home(&self, module: &[String], path: &[String], depth: usize) -> Option<ModulePath> {
        let Some((first, rest)) = path.split_first() else { return Some(module.into()) };
        let (scope, child) = (&self.0[module], joined(module, first));
        let follow = |path: &[&[String]]| self.home(module, &path.concat(), depth.checked_sub(1)?);
        match first.as_str() {
            "crate" => self.home(&[], rest, depth),
            "self" => self.home(module, rest, depth),
            "super" => self.home(module.split_last()?.1, rest, depth),
            _ if rest.is_empty() && scope.defined.contains(first) => Some(module.into()),
            _ if self.0.contains_key(&child) => self.home(&child, rest, depth),
            _ if scope.defined.contains(first) => Some(module.into()),
            _ => match scope.imports.get(first) {
                Some(imported) => follow(&[imported, rest]),
                None => {
                    let mut globs = scope.globs.iter().filter(|glob| glob[0] != *first);
                    globs.find_map(|glob| follow(&[glob, path]))
                }
            },
        }
    }

    /// For each module directly under `parent`, the others there that it or its descendants name,
    /// each with an example. `parent`'s own code counts as one of them, called `self`.
    pub fn uses_under(&self, parent: &[&str]) -> BTreeMap<(String, String), String> {
        /// `use` can go round in a circle where a name is both another crate's and an import.
        const MOST_IMPORTS: usize = 5;
        let part = |module: &[String]| {
            let is_under = module.len() >= parent.len() && module[..parent.len()] == *parent;
            is_under.then(|| module.get(parent.len()).map_or("self".into(), String::clone))
        };
        let mut uses = BTreeMap::new();
        for (name, module) in &self.0 {
            let Some(user) = part(name) else { continue };
            for path in &module.mentioned {
                let used = self.home(name, path, MOST_IMPORTS).and_then(|home| part(&home));
                if let Some(used) = used.filter(|used| *used != user) {
                    let example = || format!("`{}` in {}", path.join("::"), name.join("::"));
                    uses.entry((user.clone(), used)).or_insert_with(example);
                }
            }
        }
        uses
    }
}
