//! The words and marks of one line.

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a str);

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-' | b'+')
}

impl<'a> Cursor<'a> {
    pub fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.bytes().next()
    }

    pub fn eat(&mut self, start: &str) -> bool {
        self.peek();
        self.0.strip_prefix(start).map(|rest| self.0 = rest).is_some()
    }

    pub fn expect(&mut self, start: &str) -> Option<()> {
        self.eat(start).then_some(())
    }

    /// Empty if a mark comes next.
    pub fn word(&mut self) -> &'a str {
        self.peek();
        let length = self.0.bytes().position(|byte| !is_in_word(byte)).unwrap_or(self.0.len());
        let (word, rest) = self.0.split_at(length);
        self.0 = rest;
        word
    }

    pub fn next_word(mut self) -> &'a str {
        self.word()
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Option<T> {
        self.word().parse().ok()
    }

    pub fn quoted(&mut self) -> Option<&'a str> {
        self.expect("\"")?;
        let (text, rest) = self.0.split_once('"')?;
        self.0 = rest;
        Some(text)
    }

    /// What follows a `%` or an `@`.
    pub fn name(&mut self) -> Option<&'a str> {
        if self.0.starts_with('"') { self.quoted() } else { Some(self.word()) }
    }

    /// Passes parentheses that open at once, if any do, and returns what is in them.
    pub fn parentheses(&mut self) -> &'a str {
        let (Some(inside), mut depth) = (self.0.strip_prefix('('), 1) else { return "" };
        let end = inside.bytes().position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        self.0 = end.map_or("", |end| &inside[end + 1..]);
        &inside[..end.unwrap_or(0)]
    }

    /// Passes flags and attributes up to a mark, or a word for which `stops` holds, and returns them.
    pub fn attributes(&mut self, stops: impl Fn(&str) -> bool) -> &'a str {
        let start = self.0;
        loop {
            let mut ahead = *self;
            let word = ahead.word();
            if word.is_empty() || stops(word) {
                return start[..start.len() - self.0.len()].trim_ascii();
            }
            ahead.parentheses();
            if word == "align" {
                ahead.word();
            }
            *self = ahead;
        }
    }
}

/// LLVM writes a byte as a backslash and two hexadecimal digits.
pub(super) fn unescaped_bytes(text: &str) -> Vec<u8> {
    let text = text.replace("\\\\", "\\5C");
    let mut parts = text.split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16).into_iter().chain(rest.bytes()));
    }
    bytes
}

pub fn unescaped(text: &str) -> String {
    String::from_utf8_lossy(&unescaped_bytes(text)).into()
}
