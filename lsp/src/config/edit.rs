//! Writes a quick fix into wavelens.toml, and keeps the user's comments and layout.

use std::path::Path;

use toml_edit::{Array, DocumentMut, Value};
use wavelens_analysis::diagnostic::SettingChange;

/// `None` if the text is not TOML, or the key is not a list.
pub fn apply(text: &str, folder: &Path, change: &SettingChange) -> Option<String> {
    // toml_edit panics on some malformed text that toml refuses.
    text.parse::<toml::Table>().ok()?;
    let mut document: DocumentMut = text.parse().ok()?;
    let relative = |path: &Path| {
        let path = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.into());
        Some(path.to_string_lossy().replace('\\', "/"))
            .filter(|path| !path.is_empty())
            .unwrap_or(".".into())
    };
    let (key, value) = match change {
        SettingChange::Standard(standard) => ("options", format!("-cl-std={standard}")),
        SettingChange::Define(name) => ("defines", format!("{name}=1")),
        SettingChange::IncludeFolder(path) => ("include_paths", relative(path)),
        SettingChange::IgnoreInclude(name) => ("ignore_includes", name.clone()),
        SettingChange::Prelude(path) => ("preludes", relative(path)),
    };
    if let SettingChange::Define(name) = change {
        add(&mut document, "guessed", name)?;
    }
    add(&mut document, key, &value)?;
    // toml_edit writes its own line ends.
    Some(if text.contains("\r\n") {
        document.to_string().replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        document.to_string()
    })
}

fn add(document: &mut DocumentMut, key: &str, text: &str) -> Option<()> {
    // Comments with nothing after them would otherwise end up below the new key.
    let heading =
        document.is_empty().then(|| document.trailing().as_str().map(String::from)).flatten();
    let list = document.entry(key).or_insert(toml_edit::value(Array::new())).as_array_mut()?;
    let is_standard = |text: &str| text.starts_with("-cl-std=");
    let replaced = list.iter().position(|own| {
        own.as_str().is_some_and(|own| own == text || is_standard(own) && is_standard(text))
    });
    match (
        replaced,
        list.iter().last().and_then(|last| last.decor().prefix()?.as_str()?.rsplit_once('\n')),
    ) {
        (Some(index), _) => drop(list.replace(index, text)),
        (None, None) => list.push(text),
        (None, Some((_, indent))) => {
            // A comment after the last element stays on its line.
            let indent = indent.to_owned();
            let trailing = list.trailing().as_str().unwrap_or_default().to_owned();
            let (comment, rest) = trailing.rsplit_once('\n').unwrap_or(("", &trailing));
            list.set_trailing(if trailing.contains('\n') {
                format!("\n{rest}")
            } else {
                rest.into()
            });
            list.push_formatted(Value::from(text).decorated(format!("{comment}\n{indent}"), ""));
        }
    }
    if let Some(heading) = heading {
        document.key_mut(key)?.leaf_decor_mut().set_prefix(heading);
        document.set_trailing("");
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use expect_test::expect;
    use wavelens_analysis::options::Standard;

    use super::*;

    #[test]
    fn malformed_text_is_refused() {
        let change = SettingChange::Define("B".into());
        assert_eq!(apply("a.k = = 63 }\na.k.w = 1\n", Path::new("/"), &change), None);
    }

    #[test]
    fn comments_and_layout_survive() {
        let text = "# Ours.\noptions = [\"-cl-std=CL1.2\"] # why\ndefines = [\n  \"A=1\", # first\n]\n\n[rules]\nslow-fma = \"off\"\n";
        let changes = [
            SettingChange::Standard(Standard::Cl20),
            SettingChange::Define("B".into()),
            SettingChange::Prelude("/p/inc/a.h".into()),
        ];
        let changed = changes
            .iter()
            .fold(text.to_owned(), |text, change| apply(&text, Path::new("/p"), change).unwrap());
        expect![[r##"
            # Ours.
            options = ["-cl-std=CL2.0"] # why
            defines = [
              "A=1", # first
              "B=1",
            ]
            guessed = ["B"]
            preludes = ["inc/a.h"]

            [rules]
            slow-fma = "off"
        "##]]
        .assert_eq(&changed);
        assert_eq!(
            apply("# Ours.\r\n", Path::new("/p"), &SettingChange::IncludeFolder("/p".into()))
                .unwrap(),
            "# Ours.\r\ninclude_paths = [\".\"]\r\n"
        );
    }
}
