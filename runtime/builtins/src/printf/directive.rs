//! Parses a conversion specification: the flags, width, precision and letter after a `%`.

/// The largest width or precision. C asks for 4,095; Rust's formatting ends at 65,535.
const MAX_FIELD: usize = 65_000;

/// Length modifiers, longest first, with the bytes of the integer that each names.
const LENGTHS: [(&[u8], u8); 7] =
    [(b"hh", 1), (b"hl", 4), (b"ll", 8), (b"h", 2), (b"l", 8), (b"z", 8), (b"t", 8)];

pub struct Directive<'a> {
    flags: &'a [u8],
    pub width: usize,
    pub precision: Option<usize>,
    pub components: usize,
    /// An integer is cut to this size.
    pub bytes: u8,
    pub conversion: u8,
}

impl<'a> Directive<'a> {
    /// Takes a directive off the front of `text`.
    pub fn parse(text: &mut &'a [u8]) -> Option<Self> {
        let flags = take_while(text, |byte| b"-+ #0".contains(byte));
        let width = number(text)?;
        let precision = if take(text, b".") { Some(number(text)?) } else { None };
        let components = match take(text, b"v") {
            true => number(text).filter(|count| [2, 3, 4, 8, 16].contains(count))?,
            false => 1,
        };
        let length = LENGTHS.iter().find(|(modifier, _)| take(text, modifier));
        let bytes = length.map_or(if components == 1 { 4 } else { 8 }, |length| length.1);
        let conversion = *text.split_off_first()?;
        Some(Directive { flags, width, precision, components, bytes, conversion })
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    pub fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.has(b'+') => "+",
            false if self.has(b' ') => " ",
            false => "",
        }
    }
}

fn take(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn take_while<'a>(text: &mut &'a [u8], belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| belongs(byte)).count());
    taken
}

/// Zero if there are no digits.
fn number(text: &mut &[u8]) -> Option<usize> {
    take_while(text, u8::is_ascii_digit).iter().try_fold(0, |number, digit| {
        Some(number * 10 + usize::from(digit - b'0')).filter(|&number| number <= MAX_FIELD)
    })
}
