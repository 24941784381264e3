//! The values of numeric, character and string literals.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer {
        value: u64,
        unsigned: bool,
        longs: u8,
        decimal: bool,
    },
    /// `suffix` is `f`, `h` or `l`, in lower case.
    Float {
        value: f64,
        suffix: Option<char>,
    },
}

pub fn number(text: &str) -> Option<Number> {
    let (radix, rest) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let length = rest.bytes().take_while(|byte| char::from(*byte).is_digit(radix.max(10))).count();
    let (digits, suffix) = rest.split_at(length);
    if suffix.starts_with(['.', 'e', 'E', 'p', 'P']) {
        return float(rest, radix == 16);
    }
    let lengths = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let longs = match lengths.unwrap_or(suffix) {
        "" => 0,
        "l" | "L" => 1,
        "ll" | "LL" => 2,
        _ => return None,
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    Some(Number::Integer { value, unsigned: lengths.is_some(), longs, decimal: radix == 10 })
}

fn float(text: &str, hexadecimal: bool) -> Option<Number> {
    let digits = text.strip_suffix(['f', 'F', 'h', 'H', 'l', 'L']);
    let suffix = digits.and(text.chars().last()).map(|letter| letter.to_ascii_lowercase());
    let digits = digits.unwrap_or(text);
    if !hexadecimal {
        return Some(Number::Float { value: digits.parse().ok()?, suffix });
    }
    let (mantissa, exponent) = digits.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut digits = whole.chars().chain(fraction.chars());
    let value =
        digits.try_fold(0.0, |sum, digit| Some(sum * 16.0 + f64::from(digit.to_digit(16)?)))?;
    let scale = exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64;
    Some(Number::Float { value: value * scale.exp2(), suffix })
}

/// The bytes between the quotes of a character or string literal, with escapes resolved.
pub fn contents(text: &str) -> Vec<u8> {
    let text = text.trim_start_matches('L');
    let mut rest = text.as_bytes().get(1..text.len().saturating_sub(1)).unwrap_or_default();
    let mut bytes = Vec::new();
    while !rest.is_empty() {
        let code = |skip: usize, radix: u32, most: usize| {
            let digits =
                rest[skip..].iter().take(most).map_while(|b| char::from(*b).to_digit(radix));
            digits.fold((0u8, skip), |(sum, length), digit| {
                (sum.wrapping_mul(radix as u8).wrapping_add(digit as u8), length + 1)
            })
        };
        let (byte, length) = match *rest {
            [b'\\', b'x', ..] => code(2, 16, usize::MAX),
            [b'\\', b'0'..=b'7', ..] => code(1, 8, 3),
            [b'\\', letter, ..] => {
                let index = b"abefnrtv".iter().position(|known| *known == letter);
                (index.map_or(letter, |index| b"\x07\x08\x1b\x0c\n\r\t\x0b"[index]), 2)
            }
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

pub fn character(text: &str) -> i64 {
    match contents(text)[..] {
        [single] => i64::from(single as i8),
        ref several => {
            i64::from(several.iter().fold(0, |sum: i32, byte| sum << 8 | i32::from(*byte)))
        }
    }
}
