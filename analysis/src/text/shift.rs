//! The one stretch in which two texts differ.

#[derive(Clone, Copy)]
pub struct Shift {
    pub start: u32,
    pub old_end: u32,
    pub new_end: u32,
}

/// Slices are compared far faster than single bytes are.
const BLOCK: usize = 256;

fn matching<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

impl Shift {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (old.as_bytes(), new.as_bytes());
        let mut start = BLOCK * matching(old.chunks_exact(BLOCK), new.chunks_exact(BLOCK));
        start += matching(old[start..].iter(), new[start..].iter());
        let (old_rest, new_rest) = (&old[start..], &new[start..]);
        let mut end =
            BLOCK * matching(old_rest.rchunks_exact(BLOCK), new_rest.rchunks_exact(BLOCK));
        end += matching(old_rest.iter().rev().skip(end), new_rest.iter().rev().skip(end));
        Self {
            start: start as u32,
            old_end: (old.len() - end) as u32,
            new_end: (new.len() - end) as u32,
        }
    }

    /// Where an offset at or after the old end now is.
    pub fn moved(self, offset: u32) -> u32 {
        offset - self.old_end + self.new_end
    }
}
