//! The one way from bytes to text, and back to the same kind of bytes.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, GB18030, GBK, UTF_8, UTF_16BE, UTF_16LE};

/// How much the detector reads, from the first byte that is not ASCII.
const SAMPLE: usize = 16 * 1024;

/// How a file stores its text. The default is UTF-8 with no byte order mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format {
    encoding: &'static Encoding,
    bom: bool,
    /// Its lines end in CR alone, as old Mac programs save them.
    cr_only: bool,
}

impl Default for Format {
    fn default() -> Self {
        Self { encoding: UTF_8, bom: false, cr_only: false }
    }
}

/// The text in a file, or None if the file is binary. LF and CRLF stay as they are; in a file that
/// has neither, CR becomes LF.
pub fn decode(bytes: &[u8]) -> Option<(Cow<'_, str>, Format)> {
    let format = (!is_binary(bytes)).then(|| Format::of(bytes, true))?;
    let text = format.encoding.decode_with_bom_removal(bytes).0;
    let cr_only = !text.contains('\n') && text.contains('\r');
    Some((
        if cr_only { text.replace('\r', "\n").into() } else { text },
        Format { cr_only, ..format },
    ))
}

/// The text of a file that is never written back, with LF for every kind of line ending.
pub fn decode_lines(bytes: &[u8]) -> Option<String> {
    Some(decode(bytes)?.0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Whether a file that starts with `bytes` is not text. Of text, only UTF-16 has zero bytes.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_none_or(|(encoding, _)| encoding == UTF_8)
        && memchr::memchr(0, bytes).is_some()
}

/// The text in bytes that may stop in the middle of a character, such as a program's output.
#[cfg(feature = "process")]
pub(crate) fn decode_fragment(bytes: &[u8]) -> String {
    let mut decoder = Format::of(bytes, false).encoding.new_decoder_with_bom_removal();
    let mut text = String::with_capacity(bytes.len() * 3 + 8);
    let _ = decoder.decode_to_string(bytes, &mut text, false);
    text
}

impl Format {
    /// The format of a file that is `bytes`, or that begins with them if they are not `complete`.
    pub(crate) fn of(bytes: &[u8], complete: bool) -> Self {
        if let Some((encoding, _)) = Encoding::for_bom(bytes) {
            return Self { encoding, bom: true, ..Self::default() };
        }
        // The detector says the same of valid UTF-8, a hundred times slower.
        if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
            return Self::default();
        }
        let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE);
        if is_damaged_utf8(&bytes[..end]) {
            return Self::default();
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[..end], complete && end == bytes.len());
        Self { encoding: detector.guess(Some(b"cn"), Utf8Detection::Allow), ..Self::default() }
    }

    /// The same, but for text whose lines end as they are written.
    pub(crate) fn without_cr_only(self) -> Self {
        Self { cr_only: false, ..self }
    }

    /// The encoding's name, such as `GBK`.
    pub(crate) fn name(self) -> &'static str {
        self.encoding.name()
    }

    /// `text` in this format. None if the encoding lacks one of its characters.
    pub(crate) fn encode(self, text: &str) -> Option<Vec<u8>> {
        if self.cr_only {
            let text = text.replace("\r\n", "\n").replace('\n', "\r");
            return self.without_cr_only().encode(&text);
        }
        let text = if self.bom { Cow::Owned(format!("\u{FEFF}{text}")) } else { text.into() };
        if self.encoding == UTF_16LE || self.encoding == UTF_16BE {
            // encoding_rs only reads UTF-16.
            let unit = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(text.encode_utf16().flat_map(unit).collect());
        }
        match self.encoding.encode(&text) {
            (bytes, _, false) => Some(bytes.into_owned()),
            // GB18030 is GBK with the rest of Unicode added, and is read by the same decoder.
            _ if self.encoding == GBK => Self { encoding: GB18030, ..self }.encode(&text),
            _ => None,
        }
    }
}

/// One stray byte rules UTF-8 out for the detector, which would then garble all the rest. In any
/// other encoding, few bytes happen to form a character of UTF-8.
fn is_damaged_utf8(bytes: &[u8]) -> bool {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    valid >= 8 * invalid
}

/// `new` with the line ending that most lines of `model` have. If it has no lines, `new` as it is.
pub(crate) fn with_line_endings_of<'a>(model: &str, new: &'a str) -> Cow<'a, str> {
    let (all, crlf) = (model.matches('\n').count(), model.matches("\r\n").count());
    match all {
        0 => new.into(),
        _ if crlf * 2 > all => new.replace("\r\n", "\n").replace('\n', "\r\n").into(),
        _ => new.replace("\r\n", "\n").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_goes_back_to_the_bytes_that_it_came_from() {
        let text = "季度报告：收入增长，成本下降。\r\n😀 done\n";
        let formats =
            [(UTF_8, false), (UTF_8, true), (GBK, false), (UTF_16LE, true), (UTF_16BE, true)];
        for (encoding, bom) in formats {
            let format = Format { encoding, bom, cr_only: false };
            assert_eq!(decode(&format.encode(text).unwrap()), Some((text.into(), format)));
        }
    }

    #[test]
    fn one_stray_byte_garbles_only_itself() {
        let bytes = ["季度报告：收入增长".as_bytes(), b"\xff", "，成本下降".as_bytes()].concat();
        assert_eq!(decode(&bytes).unwrap().0, "季度报告：收入增长\u{FFFD}，成本下降");
    }

    #[test]
    fn binary_is_not_text_and_a_missing_character_is_not_replaced() {
        assert_eq!(decode(b"\x7fELF\0\0"), None);
        assert_eq!(decode(b"un caf\xe9 cr\xe8me").unwrap().1.encode("中"), None);
    }
}
