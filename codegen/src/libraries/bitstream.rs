//! Reads LLVM's bitstream container, far enough to find a record's operands and overwrite them.

use std::ops::Range;

/// Of bitcode, and of clang's precompiled headers.
const MAGICS: [&[u8]; 2] = [b"BC\xC0\xDE", b"CPCH"];

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(usize),
    /// Chunks of this width, whose top bit says that another follows.
    Variable(usize),
    /// Of the encoding that comes next in the abbreviation.
    Array,
    Blob,
}

/// A number in a record, and how it is stored.
#[derive(Clone)]
pub struct Operand {
    pub value: u64,
    bits: Range<usize>,
    encoding: Encoding,
}

impl Operand {
    /// Stores a value that is no greater in the same bits, so that nothing else in the file moves.
    pub fn lower(&self, bytes: &mut [u8], mut value: u64) -> Option<()> {
        let chunk = match self.encoding {
            Encoding::Fixed(_) if value <= self.value => None,
            Encoding::Variable(width) if value <= self.value => Some(width),
            _ => return None,
        };
        for (index, bit) in self.bits.clone().enumerate() {
            if chunk.is_none_or(|width| index % width != width - 1) {
                let byte = &mut bytes[bit / 8];
                *byte = *byte & !(1 << (bit % 8)) | (value as u8 & 1) << (bit % 8);
                value >>= 1;
            }
        }
        Some(())
    }
}

#[derive(Default)]
pub struct Record {
    pub code: u64,
    /// The first few. No caller needs more, and a record can have very many.
    pub operands: Vec<Operand>,
    /// In bytes of the file.
    pub blob: Option<Range<usize>>,
}

impl Record {
    const MOST_OPERANDS: usize = 6;

    fn push(&mut self, operand: Operand) {
        if self.operands.len() < Self::MOST_OPERANDS {
            self.operands.push(operand);
        }
    }
}

pub struct Block<'a> {
    pub id: u64,
    abbreviation_width: usize,
    start: Cursor<'a>,
}

/// The blocks at the top of a file, as far as they are whole.
pub fn blocks(bytes: &[u8]) -> impl Iterator<Item = Block<'_>> {
    let magic = MAGICS.iter().find(|magic| bytes.starts_with(magic));
    let mut cursor = magic.map(|magic| Cursor { bytes, bit: magic.len() * 8 });
    std::iter::from_fn(move || {
        let cursor = cursor.as_mut()?;
        // Zeros may pad the file.
        (cursor.fixed(2)? == ENTER_BLOCK).then(|| cursor.pass_block())?
    })
}

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

impl Block<'_> {
    /// Leaves out those of the blocks within it. Here and below, `None` means that it is malformed.
    pub fn records(&self) -> Option<Vec<Record>> {
        self.contents().map(|(records, _)| records)
    }

    /// Its own records, and the blocks within it.
    pub fn contents(&self) -> Option<(Vec<Record>, Vec<Self>)> {
        let (mut cursor, mut abbreviations) = (self.start, Vec::new());
        let (mut records, mut blocks) = (Vec::new(), Vec::new());
        loop {
            match cursor.fixed(self.abbreviation_width)? {
                END_BLOCK => return Some((records, blocks)),
                ENTER_BLOCK => blocks.push(cursor.pass_block()?),
                DEFINE_ABBREVIATION => abbreviations.push(cursor.abbreviation()?),
                UNABBREVIATED => records.push(cursor.plain_record()?),
                id => {
                    let abbreviation = abbreviations.get((id - FIRST_ABBREVIATION) as usize)?;
                    records.push(cursor.abbreviated_record(abbreviation)?);
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    bit: usize,
}

impl<'a> Cursor<'a> {
    fn fixed(&mut self, width: usize) -> Option<u64> {
        if width > 32 {
            return None;
        }
        let bytes = self.bytes.get(self.bit / 8..(self.bit + width).div_ceil(8))?;
        let window = bytes.iter().rev().fold(0, |window, byte| window << 8 | u64::from(*byte));
        let value = window >> (self.bit % 8) & ((1 << width) - 1);
        self.bit += width;
        Some(value)
    }

    fn variable(&mut self, width: usize) -> Option<u64> {
        let (mut value, payload) = (0, width - 1);
        for shift in (0..64).step_by(payload) {
            let chunk = self.fixed(width)?;
            value |= (chunk & ((1 << payload) - 1)) << shift;
            if chunk >> payload == 0 {
                return Some(value);
            }
        }
        None
    }

    fn align(&mut self) {
        self.bit = self.bit.next_multiple_of(32);
    }

    fn pass_bytes(&mut self, count: u64) -> Option<Range<usize>> {
        self.align();
        let start = self.bit / 8;
        let end =
            start.checked_add(count.try_into().ok()?).filter(|end| *end <= self.bytes.len())?;
        self.bit = end * 8;
        self.align();
        Some(start..end)
    }

    fn pass_block(&mut self) -> Option<Block<'a>> {
        let (id, abbreviation_width) = (self.variable(8)?, self.variable(4)? as usize);
        self.align();
        let words = self.fixed(32)?;
        let start = *self;
        self.pass_bytes(words * 4)?;
        Some(Block { id, abbreviation_width, start })
    }

    fn abbreviation(&mut self) -> Option<Vec<Encoding>> {
        /// Far more than LLVM writes. Literals take no bits, so nothing else bounds a record's work.
        const MOST_ENCODINGS: u64 = 64;
        let count = self.variable(5).filter(|count| *count <= MOST_ENCODINGS)?;
        (0..count).map(|_| self.encoding()).collect()
    }

    fn encoding(&mut self) -> Option<Encoding> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Encoding::Literal);
        }
        match self.fixed(3)? {
            kind @ (1 | 2) => match (kind, self.variable(5)?) {
                (_, 0) => Some(Encoding::Literal(0)),
                (1, width @ 1..=32) => Some(Encoding::Fixed(width as usize)),
                (2, width @ 2..=32) => Some(Encoding::Variable(width as usize)),
                _ => None,
            },
            3 => Some(Encoding::Array),
            // A character in six bits.
            4 => Some(Encoding::Fixed(6)),
            5 => Some(Encoding::Blob),
            _ => None,
        }
    }

    fn operand(&mut self, encoding: Encoding) -> Option<Operand> {
        let start = self.bit;
        let value = match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width)?,
            Encoding::Variable(width) => self.variable(width)?,
            Encoding::Array | Encoding::Blob => return None,
        };
        Some(Operand { value, bits: start..self.bit, encoding })
    }

    fn array(&mut self, element: Encoding, record: &mut Record) -> Option<()> {
        for _ in 0..self.variable(6)? {
            record.push(self.operand(element).filter(|operand| !operand.bits.is_empty())?);
        }
        Some(())
    }

    fn plain_record(&mut self) -> Option<Record> {
        let mut record = Record { code: self.variable(6)?, ..Record::default() };
        self.array(Encoding::Variable(6), &mut record)?;
        Some(record)
    }

    fn abbreviated_record(&mut self, abbreviation: &[Encoding]) -> Option<Record> {
        let mut encodings = abbreviation.iter().copied();
        let mut record =
            Record { code: self.operand(encodings.next()?)?.value, ..Record::default() };
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => self.array(encodings.next()?, &mut record)?,
                Encoding::Blob => {
                    let length = self.variable(6)?;
                    record.blob = Some(self.pass_bytes(length)?);
                }
                _ => record.push(self.operand(encoding)?),
            }
        }
        Some(record)
    }
}
