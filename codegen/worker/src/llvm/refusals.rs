//! The calls that the inliner saw and left, from its remarks.

use wavelens_codegen::protocol::Message;

pub struct Refusal {
    pub callee: String,
    pub caller: String,
    /// If so, the callee's last caller may still inline it.
    pub is_too_costly: bool,
}

impl Refusal {
    pub fn parse(remark: &Message) -> Option<Self> {
        let (callee, rest) = remark.text.strip_prefix('\'')?.split_once("' not inlined into '")?;
        let (caller, reason) = rest.split_once('\'')?;
        let is_too_costly = reason.contains("too costly");
        Some(Self { callee: callee.into(), caller: caller.into(), is_too_costly })
    }
}
