//! Our names and types against clang's syntax tree, and our silence on what clang accepts.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;
use wavelens_analysis::text::FileId;
use wavelens_analysis::types::{Type, TypeKind};
use wavelens_tests::corpus::{self, Corpus};
use wavelens_tests::{Output, reference, stride};

/// Those of `programs` in which, or in whose headers, the analysis finds an error.
fn faulted(corpus: &Corpus, programs: &[String]) -> Vec<String> {
    if programs.is_empty() {
        return Vec::new();
    }
    let output = corpus.run("check --depth analysis --format json", programs);
    assert!(output.stderr.contains(&format!(" {} file", programs.len())), "{}", output.stderr);
    let rows = output.rows();
    let errors = rows.iter().filter(|row| row["severity"] == "error").collect_vec();
    let has_error = |file: &String| errors.iter().any(|row| row["file"] == **file);
    match programs.iter().cloned().partition::<Vec<_>, _>(has_error) {
        _ if errors.is_empty() => Vec::new(),
        _ if programs.len() == 1 => programs.into(),
        // A diagnostic in a header does not say which program it came from.
        (named, _) if named.is_empty() => {
            let halves = programs.chunks(programs.len().div_ceil(2));
            halves.flat_map(|half| faulted(corpus, half)).collect()
        }
        (named, others) => [named, faulted(corpus, &others)].concat(),
    }
}

fn clang_accepts(corpus: &Corpus, file: &str) -> bool {
    reference::accepts(&corpus.root(), file, "gfx1100", &corpus.options())
}

#[test]
fn nothing_that_clang_accepts_gets_an_error() {
    for corpus in corpus::all() {
        for file in faulted(&corpus, &corpus.programs()) {
            assert!(
                !clang_accepts(&corpus, &file),
                "{}",
                corpus.run("check --depth analysis", &[file]).stdout
            );
        }
    }
}

#[test]
fn every_function_of_every_header_parses() {
    let hashcat = corpus::named("hashcat");
    let files = hashcat.programs().into_iter().step_by(stride(25)).collect_vec();
    let parses = |file: &&String| {
        let program = corpus::analyse(&hashcat.root(), file, "gfx1100", &hashcat.options());
        let unit = program.active();
        assert!(unit.globals.items.len() > 100, "{file}");
        let facts = unit.globals.items.ids().iter().flat_map(|item| unit.facts(item));
        let faults = facts.flat_map(|facts| &facts.faults).collect_vec();
        assert!(faults.is_empty() || !clang_accepts(&hashcat, file), "{file}: {:?}", faults[0]);
        faults.is_empty()
    };
    let parsed = files.par_iter().filter(parses).count();
    assert!(parsed * 10 > files.len() * 8, "{parsed} of {}", files.len());
}

#[derive(Default)]
struct Tally {
    agreed: usize,
    silent: usize,
    wrong: Vec<String>,
}

/// clang names a location's file only where it differs from the one before, so all are visited in order.
#[derive(Default)]
struct Walker {
    file: String,
    declarations: HashMap<String, (PathBuf, u64)>,
    /// An offset in the main file, and the id of what is named there.
    uses: Vec<(u64, String)>,
    expressions: HashMap<(u64, u64), String>,
}

impl Walker {
    /// The file, start and end of a location that is in no macro.
    fn locate(&mut self, location: &Value) -> Option<(String, u64, u64)> {
        for part in [location, &location["spellingLoc"], &location["expansionLoc"]] {
            self.file = part["file"].as_str().unwrap_or(&self.file).to_owned();
        }
        let start = location["offset"].as_u64()?;
        Some((self.file.clone(), start, start + location["tokLen"].as_u64()?))
    }

    fn visit(&mut self, node: &Value, main: &str) {
        let [name, begin, end] = [&node["loc"], &node["range"]["begin"], &node["range"]["end"]]
            .map(|location| self.locate(location));
        // clang declares a builtin where it is first used.
        if let Some((file, offset, _)) = name.filter(|_| node["isImplicit"] != true) {
            self.declarations.insert(node["id"].as_str().unwrap().into(), (file.into(), offset));
        }
        if let Some(((_, start, _), (_, last, end))) =
            begin.zip(end).filter(|(begin, end)| begin.0 == main && end.0 == main)
        {
            let target =
                node["referencedDecl"]["id"].as_str().or(node["referencedMemberDecl"].as_str());
            self.uses.extend(target.map(|id| (last, id.into())));
            let is_written =
                !["ImplicitCastExpr", "InitListExpr", "CompoundLiteralExpr", "ConstantExpr"]
                    .iter()
                    .any(|kind| node["kind"] == *kind);
            let ty =
                node["type"]["desugaredQualType"].as_str().or(node["type"]["qualType"].as_str());
            if let Some(ty) = ty.filter(|_| is_written && node["valueCategory"].is_string()) {
                self.expressions.entry((start, end)).or_insert(ty.into());
            }
        }
        node["array_filler"]
            .as_array()
            .into_iter()
            .chain(node["inner"].as_array())
            .flatten()
            .for_each(|child| self.visit(child, main));
    }
}

/// A type reduced to what both sides spell alike; `None` for those that are not compared.
fn clang_shape(spelling: &str) -> Option<String> {
    static WIDTH: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        Regex::new(r" __attribute__\(\(ext_vector_type\((\d+)\)\)\)").unwrap()
    });
    let width = WIDTH.captures(spelling).map(|hit| hit[1].to_owned()).unwrap_or_default();
    let plain = WIDTH.replace_all(spelling, "");
    let words = plain
        .split(' ')
        .filter(|word| !word.starts_with("__") && !["const", "volatile"].contains(word))
        .join(" ");
    let name = words.replace("unsigned ", "u").replace("signed ", "");
    match () {
        _ if plain.contains('(') => None,
        _ if plain.ends_with(']') => Some("array".into()),
        _ if plain.contains('*') => Some("pointer".into()),
        _ => wavelens_analysis::types::Scalar::ALL
            .iter()
            .any(|scalar| scalar.name() == name)
            .then(|| name + &width),
    }
}

fn our_shape(ty: Type) -> Option<String> {
    match ty.kind {
        TypeKind::Unknown => None,
        TypeKind::Array(..) => Some("array".into()),
        TypeKind::Pointer(_) => Some("pointer".into()),
        _ => Some(ty.value().canonical().to_string()),
    }
}

/// The tallies of definitions and of types, or `None` if clang refuses the file.
fn compare(corpus: &Corpus, file: &str) -> Option<[Tally; 2]> {
    let (root, [mut names, mut types]) = (corpus.root(), <[Tally; 2]>::default());
    let main = root.join(file).to_string_lossy().into_owned();
    // All of hashcat's headers would make gigabytes of JSON.
    let filter = (corpus.name == "hashcat").then(|| format!("-ast-dump-filter={}", &file[..6]));
    let mut clang = reference::clang(&root, "gfx1100");
    let dump = Output::of(
        clang
            .args(["-fsyntax-only", "-Xclang", "-ast-dump=json"])
            .args(filter.iter().flat_map(|filter| ["-Xclang", filter]))
            .args(corpus.options())
            .arg(&main),
    );
    if dump.status != 0 {
        return None;
    }
    let (mut walker, mut reader) =
        (Walker::default(), serde_json::Deserializer::from_str(&dump.stdout));
    reader.disable_recursion_limit();
    for tree in reader.into_iter::<Value>() {
        walker.visit(&tree.unwrap(), &main);
    }

    let program = corpus::analyse(&root, file, "gfx1100", &corpus.options());
    let (unit, view) = (program.active(), program.view(&program.main.path).unwrap());
    for (offset, id) in walker.uses.iter().step_by(stride(3)) {
        let Some((path, declared)) =
            walker.declarations.get(id).filter(|(path, _)| !path.ends_with("opencl-c-base.h"))
        else {
            continue;
        };
        // clang points at the declaration in sight, which may be a prototype or the definition.
        let ours = [view.definition(*offset as u32), view.declaration(*offset as u32)].concat();
        match ours.iter().any(|place| {
            u64::from(place.start) == *declared && place.file.path.file_name() == path.file_name()
        }) {
            true => names.agreed += 1,
            false if ours.is_empty() => names.silent += 1,
            false => names.wrong.push(format!("{file} at {offset}: {ours:?}, not {declared}")),
        }
    }
    for item in unit.items_in(FileId::MAIN) {
        let is_written = |token| unit.token(item, token).origin == 0;
        for expr in unit
            .parse_body(item)
            .1
            .exprs
            .iter()
            .filter(|expr| is_written(expr.range.start) && is_written(expr.range.end - 1))
        {
            let span = unit.span(item, expr.range);
            let Some(theirs) = walker
                .expressions
                .get(&(span.start.into(), span.end.into()))
                .and_then(|spelling| clang_shape(spelling))
            else {
                continue;
            };
            match our_shape(expr.ty) {
                None => types.silent += 1,
                Some(ours) if ours == theirs => types.agreed += 1,
                Some(ours) => types.wrong.push(format!(
                    "{file}: `{}` is {ours}, not {theirs}",
                    unit.expanded.resolve(span).text()
                )),
            }
        }
    }
    Some([names, types])
}

#[test]
fn definitions_and_types_agree_with_clangs() {
    let corpora = corpus::all();
    let sample = |corpus: &Corpus| {
        corpus.programs().into_iter().step_by(if corpus.name == "hashcat" { 60 } else { stride(3) })
    };
    let files = corpora
        .iter()
        .flat_map(|corpus| sample(corpus).map(move |file| (corpus, file)))
        .collect_vec();
    let pool = rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build().unwrap();
    let tallies: Vec<[Tally; 2]> = pool
        .install(|| files.par_iter().filter_map(|(corpus, file)| compare(corpus, file)).collect());
    assert!(
        tallies.len() * 10 > files.len() * 8,
        "clang took {} of {}",
        tallies.len(),
        files.len()
    );
    for (index, what) in ["definitions", "types"].into_iter().enumerate() {
        let all = || tallies.iter().map(|both| &both[index]);
        let (agreed, silent) = (
            all().map(|tally| tally.agreed).sum::<usize>(),
            all().map(|tally| tally.silent).sum::<usize>(),
        );
        let wrong = all().flat_map(|tally| &tally.wrong).collect_vec();
        println!("{what}: {agreed} agree, {silent} silent, {} wrong", wrong.len());
        assert!(wrong.is_empty(), "{}", wrong.iter().take(15).join("\n"));
        assert!(agreed > 3000 && silent * 200 < agreed);
    }
}
