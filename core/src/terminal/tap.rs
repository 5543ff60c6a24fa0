//! Cuts a program's output into text and whole sequences, wherever the reads happen to split it.
//!
//! Nothing behind the tap ever sees half a sequence, or one without a bound on its length.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CANCEL: u8 = 0x18;
const SUBSTITUTE: u8 = 0x1a;

const LONGEST_SEQUENCE: usize = 256;
/// Room for a large copy to the clipboard.
pub(super) const LONGEST_STRING: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A run of printable ASCII.
    Ascii(&'a [u8]),
    /// Any other character. Bytes that are not UTF-8 come as U+FFFD.
    Char(char),
    Control(u8),
    /// From its `ESC` to its final byte.
    Sequence(&'a [u8]),
    /// From its `ESC ]`, without the terminator. A reply must end the same way.
    Osc {
        bytes: &'a [u8],
        bell: bool,
    },
    /// What follows `ESC P`.
    Dcs(&'a [u8]),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Ground,
    Utf8,
    Escape,
    Csi,
    String,
}

#[derive(Debug, Default)]
pub(super) struct Tap {
    state: State,
    /// The unfinished character, sequence or string. It stops growing one byte past its limit.
    held: Vec<u8>,
}

impl Tap {
    #[inline]
    pub(super) fn feed(&mut self, mut bytes: &[u8], mut emit: impl FnMut(Token)) {
        while let Some(&byte) = bytes.first() {
            let used = match self.state {
                State::Ground => self.ground(bytes, &mut emit),
                State::Utf8 => self.utf8(byte, &mut emit),
                State::Escape | State::Csi => self.sequence(byte, &mut emit),
                State::String => self.string(bytes, &mut emit),
            };
            bytes = &bytes[used..];
        }
    }

    #[inline]
    fn ground(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token)) -> usize {
        match bytes[0] {
            b' '..=b'~' => {
                let length = printable_prefix(bytes);
                emit(Token::Ascii(&bytes[..length]));
                return length;
            }
            ESC => match whole_csi(bytes) {
                Some(sequence) => {
                    emit(Token::Sequence(sequence));
                    return sequence.len();
                }
                None => self.begin(State::Escape, ESC),
            },
            byte @ 0xc2..=0xf4 => self.begin(State::Utf8, byte),
            0x80.. => emit(Token::Char(char::REPLACEMENT_CHARACTER)),
            byte => emit(Token::Control(byte)),
        }
        1
    }

    fn begin(&mut self, state: State, byte: u8) {
        self.state = state;
        self.held.clear();
        self.held.push(byte);
    }

    fn utf8(&mut self, byte: u8, emit: &mut impl FnMut(Token)) -> usize {
        self.held.push(byte);
        let (character, used) = match str::from_utf8(&self.held) {
            Ok(text) => (text.chars().next(), 1),
            Err(error) if error.error_len().is_none() => return 1,
            // This byte broke the character, and may begin something else.
            Err(_) => (None, 0),
        };
        emit(Token::Char(character.unwrap_or(char::REPLACEMENT_CHARACTER)));
        self.state = State::Ground;
        used
    }

    fn sequence(&mut self, byte: u8, emit: &mut impl FnMut(Token)) -> usize {
        match byte {
            ESC => self.begin(State::Escape, ESC),
            CANCEL | SUBSTITUTE => self.state = State::Ground,
            ..b' ' => emit(Token::Control(byte)),
            0x7f.. => {}
            _ => {
                if self.held.len() <= LONGEST_SEQUENCE {
                    self.held.push(byte);
                }
                match (self.state, byte) {
                    (_, ..b'0') | (State::Csi, ..b'@') => {}
                    (_, b'[') if self.held.len() == 2 => self.state = State::Csi,
                    (_, b']' | b'P' | b'X' | b'^' | b'_') if self.held.len() == 2 => {
                        self.state = State::String
                    }
                    _ => {
                        if self.held.len() <= LONGEST_SEQUENCE {
                            emit(Token::Sequence(&self.held));
                        }
                        self.state = State::Ground;
                    }
                }
            }
        }
        1
    }

    fn string(&mut self, bytes: &[u8], emit: &mut impl FnMut(Token)) -> usize {
        let length = bytes.iter().position(|&byte| byte < b' ').unwrap_or(bytes.len());
        let room = LONGEST_STRING + 1 - self.held.len();
        self.held.extend_from_slice(&bytes[..length.min(room)]);
        let Some(&end) = bytes.get(length) else { return length };
        let kind = self.held[1];
        match end {
            CANCEL | SUBSTITUTE => {}
            BEL if kind != b']' => return length + 1,
            ESC | BEL if self.held.len() > LONGEST_STRING => {}
            ESC | BEL if kind == b']' => emit(Token::Osc { bytes: &self.held, bell: end == BEL }),
            ESC if kind == b'P' => emit(Token::Dcs(&self.held[2..])),
            ESC => {}
            _ => return length + 1,
        }
        self.held.clear();
        self.held.shrink_to(4096);
        self.state = State::Ground;
        // An `ESC` is read again: as the start of the terminator, or of whatever cut the string short.
        length + usize::from(end != ESC)
    }
}

/// How many bytes at the start are printable ASCII, found eight at a time.
#[inline]
fn printable_prefix(bytes: &[u8]) -> usize {
    const EACH: u64 = u64::MAX / 0xff;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // A carry only disturbs the bytes after the first one that is out of range.
        let outside = (word | word.wrapping_sub(EACH * 0x20) | word.wrapping_add(EACH)) & (EACH * 0x80);
        if outside != 0 {
            return index * 8 + outside.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| (b' '..=b'~').contains(byte)).count()
}

/// The usual case, which needs no copy: a plain control sequence that is all here.
#[inline]
fn whole_csi(bytes: &[u8]) -> Option<&[u8]> {
    let body = bytes.strip_prefix(b"\x1b[")?;
    let last = body.iter().take(LONGEST_SEQUENCE - 2).position(|byte| !(b' '..b'@').contains(byte))?;
    (b'@'..=b'~').contains(&body[last]).then(|| &bytes[..last + 3])
}
