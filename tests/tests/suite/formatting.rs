//! Formatting never changes a program's tokens. clang's preprocessor is the oracle.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::process::Command;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use serde_json::{Value, json};
use wavelens_tests::client::{Client, edited};
use wavelens_tests::{Folder, Output, corpus, llvm_tool, stride};

/// Every option that rewrites code, and lines short enough to break anything.
const REWRITING: &str = "BasedOnStyle: Google
ColumnLimit: 40
SortIncludes: CaseSensitive
IncludeBlocks: Regroup
InsertBraces: true
RemoveParentheses: ReturnStatement
RemoveSemicolon: true
QualifierAlignment: Right
BreakStringLiterals: true
EnumTrailingComma: Insert
IntegerLiteralSeparator: { Decimal: 3, Hex: 2 }
NumericLiteralCase: { HexDigit: Upper, Suffix: Upper }
SpaceBeforeParens: Always
SpacesInParens: Custom
SpacesInParensOptions: { Other: true }
IndentPPDirectives: AfterHash
";

const HARD: &str = r#"#include "z.h"
#include "a.h"
#include M2S(INCLUDE_PATH/sub/x-y.h)
#define HEADER <sub/x-y.h>
#include HEADER
#define STR(x) #x
#define XSTR(x) STR(x)
#define APPLY(f,x) f(x)
#define JOIN(a,b) a##b
#define ALIAS STR
#define VERSION 1.2-beta+3
#define OBJECT (1)
#define FUNCTION(x) (x)+1
#define LONG(a,b) do{ if(a) b=1; else b=2; }while(0) /* a comment that is long enough */
#pragma OPENCL EXTENSION cl_khr_fp64:enable
%:define DIGRAPH 1
enum E {ONE,TWO};
constant char *constant names[]={STR(a+b),XSTR(VERSION),APPLY(STR,c*d),JOIN(ST,R)(e-f),ALIAS(g/h),
  FROM_HEADER(i,j),M2S(k=l),"a string that is far too long for one line of forty columns"};
#ifdef OTHER
constant char other[]=STR(m%n) M2S(o<p);
#endif
#if 0
it isn't code
#endif
// a comment that goes on \
int hidden;
const static int f(const int a) { if(a) return (1000000+0xabcdefu); int b<:2:>=<%1,2%>; in\
t c=a- -1+ +a; return OBJECT+FUNCTION(c); };
kernel   void   last(global int*p){*p=min(1,2);}
"#;

fn tokens(folder: &Folder, file: &str, options: &[&str]) -> Vec<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let operators =
            r"<<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||##|::|<:|:>|<%|%>|[-+*/%&|^<>=!]=";
        Regex::new(&format!(r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\.?[0-9](?:[eEpP][-+]|[0-9A-Za-z_.])*|[0-9A-Za-z_]+|{operators}|\S"#))
            .unwrap()
    });
    let mut clang = Command::new(llvm_tool("clang"));
    clang.current_dir(folder.path()).args(options).arg("-D__LINE__=0");
    clang.args("-x cl -target amdgcn-amd-amdhsa -nogpulib -cl-no-stdinc -w -E -P".split(' '));
    let output = Output::of(clang.arg(file));
    let tokens = TOKEN.find_iter(&output.stdout).map(|token| token.as_str().into());
    tokens.chain([format!("status {}", output.status)]).collect()
}

/// The text after formatting all of a file, or the given lines.
fn format(client: &mut Client, file: &str, lines: Option<(usize, usize)>) -> String {
    let mut params = client.document(file);
    params["options"] = json!({ "tabSize": 2, "insertSpaces": true });
    let start = |line| json!({ "line": line, "character": 0 });
    let edits: Value = match lines {
        Some((first, end)) => {
            params["range"] = json!({ "start": start(first), "end": start(end) });
            client.request("textDocument/rangeFormatting", params)
        }
        None => client.request("textDocument/formatting", params),
    };
    edited(client.text(file), &edits)
}

fn includes(client: &mut Client, file: &str) -> Vec<String> {
    let links = client.request("textDocument/documentLink", client.document(file));
    let name = |link: &Value| {
        let path = url::Url::parse(link["target"].as_str()?).ok()?.to_file_path().ok()?;
        Some(path.strip_prefix(&client.root).ok()?.to_str()?.to_owned())
    };
    links.as_array().unwrap().iter().filter_map(name).collect()
}

#[test]
fn no_style_changes_the_tokens_of_hard_cases() {
    let options = ["-I.", "-DINCLUDE_PATH=.", "-DXM2S(x)=#x", "-DM2S(x)=XM2S(x)", "-DOTHER"];
    for (style, line_end) in [("", "\n"), (REWRITING, "\n"), (REWRITING, "\r\n")] {
        let text = HARD.replace('\n', line_end);
        let folder = Folder::with(&[
            ("k.cl", &text),
            ("z.h", "#define FROM_HEADER(...) #__VA_ARGS__\nint z;\n"),
            ("a.h", "int a;\n"),
            ("sub/x-y.h", "extern int x;\n"),
        ]);
        if !style.is_empty() {
            folder.write(".clang-format", style);
        }
        let expected = tokens(&folder, "k.cl", &options);
        assert!(
            expected.contains(&"\"1.2-beta+3\"".into()) && expected.contains(&"status 0".into())
        );
        // The server is not told the options, as it is not before a project is set up.
        let mut client = Client::start(folder.path(), json!({}));
        client.open("k.cl");
        let whole = format(&mut client, "k.cl", None);
        assert!(whole.contains("kernel void last") && whole.contains("1, 2"), "{whole}");
        assert_eq!(whole.contains("min ( 1"), style == REWRITING, "{whole}");
        let lines = [(0, 3), (2, 14), (17, 19), (27, 29)];
        let parts = lines.map(|lines| format(&mut client, "k.cl", Some(lines)));
        assert!(parts.iter().all(|part| part.contains("kernel   void   last")));
        for formatted in parts.iter().chain([&whole]) {
            folder.write("formatted.cl", formatted);
            assert_eq!(tokens(&folder, "formatted.cl", &options), expected, "{formatted}");
        }
    }
}

#[test]
fn a_raw_string_is_left_as_the_host_reads_it() {
    let text = "R\"cl(\nkernel   void k(global int*p){*p=1;}\n)cl\"\n";
    let style = "RawStringFormats: [{ Language: Cpp, Delimiters: [cl], CanonicalDelimiter: c }]\n";
    let guarded = format!("#ifdef HOST\n{text}#endif\n");
    let folder = Folder::with(&[("a.cl", text), ("b.cl", &guarded), (".clang-format", style)]);
    let mut client = Client::start(folder.path(), json!({}));
    for file in ["a.cl", "b.cl"] {
        client.open(file);
        assert!(format(&mut client, file, None).contains(text), "{file}");
    }
}

#[test]
fn the_corpus_keeps_its_tokens() {
    corpus::all().par_iter().for_each(|corpus| {
        let (folder, programs) = (corpus.copy(), corpus.programs());
        let sample = programs.iter().step_by(stride(programs.len().div_ceil(8)));
        // The tokens of all hashcat's programs would not fit in memory.
        let hasher = RandomState::new();
        let digest = |file: &str| {
            let tokens = tokens(&folder, file, &corpus.options());
            (tokens.len(), hasher.hash_one(tokens))
        };
        let expected: Vec<_> = sample.map(|file| (file, digest(file))).collect();
        let with_code = expected.iter().filter(|(_, (length, _))| *length > 20).count();
        assert!(with_code * 2 > expected.len(), "{}", corpus.name);
        let mut client = Client::start(folder.path(), json!({ "options": corpus.options() }));
        let (mut formatted, mut changed) = (HashSet::new(), 0);
        let styles = ["BasedOnStyle: LLVM", REWRITING].into_iter().cycle();
        for ((program, expected), style) in expected.into_iter().zip(styles) {
            folder.write(".clang-format", style);
            let mut pending = vec![program.clone()];
            while let Some(file) = pending.pop() {
                if !formatted.insert(file.clone()) {
                    continue;
                }
                client.open(&file);
                pending.extend(includes(&mut client, &file));
                let new = format(&mut client, &file, None);
                changed += usize::from(new != client.text(&file));
                client.close(&file);
                folder.write(&file, new);
            }
            assert_eq!(digest(program), expected, "{}: {program}", corpus.name);
        }
        let count = formatted.len();
        println!("{}: {changed} of {count} files changed", corpus.name);
        assert!(changed * 2 > count, "{}", corpus.name);
    });
}
