//! Bytes into text.

use std::io::{Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use fitwright_core::{Result, bail};
use flate2::read::MultiGzDecoder;

use super::records::count_lines;

const BLOCK: usize = 1 << 16;
/// The detector takes a hint as a country's domain. This one makes Latin-1 win where a few accents
/// would fit several encodings.
const WESTERN: &[u8] = b"fr";

/// A stream of text in any encoding, gzipped or not.
pub(super) struct Input<'a> {
    bytes: Box<dyn Read + Send + 'a>,
    /// Guesses the encoding if none was given, until it has seen something other than ASCII.
    detector: Option<Box<EncodingDetector>>,
    decoder: Decoder,
    pub(super) is_finished: bool,
}

impl<'a> Input<'a> {
    pub(super) fn new(mut source: impl Read + Send + 'a, label: Option<&str>) -> Result<Self> {
        let Some(encoding) = label.map_or(Some(UTF_8), |l| Encoding::for_label(l.as_bytes()))
        else {
            let label = label.unwrap_or_default();
            bail!(Setting, "`encoding` must be a label such as `utf-8` or `latin1`, not `{label}`");
        };
        let mut magic = Vec::new();
        source.by_ref().take(2).read_to_end(&mut magic)?;
        let is_gzip = magic == [0x1f, 0x8b];
        let source = Cursor::new(magic).chain(source);
        Ok(Self {
            bytes: if is_gzip { Box::new(MultiGzDecoder::new(source)) } else { Box::new(source) },
            detector: label
                .is_none()
                .then(|| EncodingDetector::new(Iso2022JpDetection::Deny).into()),
            decoder: encoding.new_decoder(),
            is_finished: false,
        })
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
        let (mut block, mut decoded) = (Vec::with_capacity(BLOCK), String::new());
        while text.len() < length && !self.is_finished {
            block.clear();
            self.is_finished =
                self.bytes.by_ref().take(BLOCK as u64).read_to_end(&mut block)? < BLOCK;
            if let Some(mut detector) = self.detector.take() {
                let is_sure = detector.feed(&block, self.is_finished);
                self.decoder = detector.guess(Some(WESTERN), Utf8Detection::Allow).new_decoder();
                self.detector = (!is_sure).then_some(detector);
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
