//! C's binary operators, for the preprocessor and the parser alike.

use crate::text::{Symbol, sym};

/// Higher binds tighter; `||` is 1.
pub fn binary_precedence(operator: Symbol) -> Option<u8> {
    Some(match operator {
        sym::OR => 1,
        sym::AND => 2,
        sym::BAR => 3,
        sym::CARET => 4,
        sym::AMPERSAND => 5,
        sym::EQUAL | sym::NOT_EQUAL => 6,
        sym::LESS | sym::GREATER | sym::LESS_EQUAL | sym::GREATER_EQUAL => 7,
        sym::SHIFT_LEFT | sym::SHIFT_RIGHT => 8,
        sym::PLUS | sym::MINUS => 9,
        sym::STAR | sym::SLASH | sym::PERCENT => 10,
        _ => return None,
    })
}

/// A comparison, `&&` or `||`.
pub fn is_test(operator: Symbol) -> bool {
    (sym::LESS..=sym::OR).contains(&operator)
}

pub fn is_assignment(operator: Symbol) -> bool {
    (sym::ASSIGN..=sym::SHIFT_RIGHT_ASSIGN).contains(&operator)
}

/// The result in 64 bits; `None` for a division by zero.
pub fn fold_integers(operator: Symbol, left: i64, right: i64, unsigned: bool) -> Option<i64> {
    let widen = |bits: i64| if unsigned { i128::from(bits as u64) } else { i128::from(bits) };
    let (a, b) = (widen(left), widen(right));
    Some(match operator {
        sym::PLUS => left.wrapping_add(right),
        sym::MINUS => left.wrapping_sub(right),
        sym::STAR => left.wrapping_mul(right),
        sym::SLASH => a.checked_div(b)? as i64,
        sym::PERCENT => a.checked_rem(b)? as i64,
        sym::AMPERSAND => left & right,
        sym::BAR => left | right,
        sym::CARET => left ^ right,
        sym::SHIFT_LEFT => (a << (right as u64).min(64)) as i64,
        sym::SHIFT_RIGHT => (a >> (right as u64).min(63)) as i64,
        _ => i64::from(compare(operator, a, b, 0)),
    })
}

/// The outcome of an operator for which `is_test` holds.
pub fn compare<T: PartialOrd>(operator: Symbol, left: T, right: T, zero: T) -> bool {
    match operator {
        sym::LESS => left < right,
        sym::GREATER => left > right,
        sym::LESS_EQUAL => left <= right,
        sym::GREATER_EQUAL => left >= right,
        sym::EQUAL => left == right,
        sym::NOT_EQUAL => left != right,
        sym::AND => left != zero && right != zero,
        _ => left != zero || right != zero,
    }
}
