//! Bytes into text.

use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use fitwright_core::{Result, Schema, bail};

use super::records::count_lines;
use crate::bytes::check_text;

const BLOCK: usize = 1 << 16;
/// The detector takes a hint as a country's domain. This one makes Latin-1 win where a few accents
/// would fit several encodings.
const WESTERN: &[u8] = b"fr";

/// The text of a whole file and its encoding. UTF-8 stays in the memory that it came in.
pub(super) fn decode_all(
    mut bytes: Vec<u8>,
    label: Option<&str>,
) -> Result<(String, &'static Encoding)> {
    if label.is_none_or(|label| Encoding::for_label(label.as_bytes()) == Some(UTF_8)) {
        match String::from_utf8(bytes) {
            Ok(mut text) => {
                if text.starts_with('\u{feff}') {
                    text.remove(0);
                }
                return Ok((text, UTF_8));
            }
            Err(error) => bytes = error.into_bytes(),
        }
    }
    let (mut input, mut text) = (Input::new(&bytes[..], label, None)?, String::new());
    input.fill(&mut text, usize::MAX, 1)?;
    Ok((text, input.encoding()))
}

/// The encoding of a model's training file, unless that was UTF-8.
pub(super) fn remembered(schema: &Schema) -> Option<&'static Encoding> {
    let label = |column| schema.input(column)?.notation.encoding.as_ref();
    Encoding::for_label((0..schema.n_columns()).find_map(label)?.as_bytes())
}

/// A stream of text in any encoding.
pub(super) struct Input<'a> {
    bytes: Box<dyn Read + Send + 'a>,
    /// Whether the encoding is settled: given, or chosen at the first byte that is not ASCII.
    is_settled: bool,
    remembered: Option<&'static Encoding>,
    decoder: Decoder,
    pub(super) is_finished: bool,
}

impl<'a> Input<'a> {
    /// Without a `label`, text that is not UTF-8 is in the `remembered` encoding if it can be.
    pub(super) fn new(
        bytes: impl Read + Send + 'a,
        label: Option<&str>,
        remembered: Option<&'static Encoding>,
    ) -> Result<Self> {
        let Some(encoding) = label.map_or(Some(UTF_8), |l| Encoding::for_label(l.as_bytes()))
        else {
            let label = label.unwrap_or_default();
            bail!(
                Setting("encoding"),
                "`encoding` must be a label such as `utf-8` or `latin1`, not `{label}`"
            );
        };
        let (bytes, decoder) = (Box::new(bytes), encoding.new_decoder());
        Ok(Self { bytes, is_settled: label.is_some(), remembered, decoder, is_finished: false })
    }

    fn read_block(&mut self, block: &mut Vec<u8>) -> Result<()> {
        if !self.is_finished {
            self.is_finished = self.bytes.by_ref().take(BLOCK as u64).read_to_end(block)? < BLOCK;
        }
        Ok(())
    }

    /// Settles the encoding, if this block can.
    fn settle(&mut self, block: &mut Vec<u8>) -> Result<()> {
        let is_wide = |encoding: &&'static Encoding| encoding.name().starts_with("UTF-16");
        let wide = self.remembered.filter(is_wide).filter(|_| block.contains(&0));
        if block.is_ascii() && wide.is_none() {
            return Ok(());
        }
        // At the very end of a block, an accent looks like the start of a letter in UTF-8.
        self.read_block(block)?;
        let decodes = |encoding: &&'static Encoding| {
            let (mut decoder, mut text) =
                (encoding.new_decoder(), String::with_capacity(4 * block.len() + 16));
            let (result, _) =
                decoder.decode_to_string_without_replacement(block, &mut text, self.is_finished);
            result == DecoderResult::InputEmpty
        };
        let likely = [wide, Some(UTF_8), self.remembered.filter(|known| !is_wide(known))];
        let encoding = likely.into_iter().flatten().find(decodes).unwrap_or_else(|| {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(block, self.is_finished);
            detector.guess(Some(WESTERN), Utf8Detection::Deny)
        });
        (self.decoder, self.is_settled) = (encoding.new_decoder(), true);
        Ok(())
    }

    pub(super) fn encoding(&self) -> &'static Encoding {
        self.decoder.encoding()
    }

    /// Appends to `text`, which starts at `first_line`, until it is this long or the stream ends.
    pub(super) fn fill(
        &mut self,
        text: &mut String,
        length: usize,
        first_line: usize,
    ) -> Result<()> {
        if length < usize::MAX {
            check_text(length)?;
        }
        let (mut block, mut decoded) = (Vec::with_capacity(BLOCK), String::new());
        while text.len() < length && !self.is_finished {
            block.clear();
            self.read_block(&mut block)?;
            if !self.is_settled {
                self.settle(&mut block)?;
            }
            decoded.clear();
            decoded.reserve(self.decoder.max_utf8_buffer_length(block.len()).unwrap_or(0));
            let (result, _) = self.decoder.decode_to_string_without_replacement(
                &block,
                &mut decoded,
                self.is_finished,
            );
            text.push_str(&decoded);
            if result != DecoderResult::InputEmpty {
                let (line, name) = (first_line + count_lines(text), self.decoder.encoding().name());
                bail!(Format, "line {line} is not {name} text; set `encoding`");
            }
        }
        Ok(())
    }
}
