//! Bytes into text.

use std::fs::File;
use std::io::{self, Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use fitwright_core::{Result, bail, check_memory};
use flate2::read::MultiGzDecoder;

use super::records::count_lines;

const BLOCK: usize = 1 << 16;
/// The detector takes a hint as a country's domain. This one makes Latin-1 win where a few accents
/// would fit several encodings.
const WESTERN: &[u8] = b"fr";

const GZIP: [u8; 2] = [0x1f, 0x8b];

/// The bytes of a file. A large one is read by all threads.
pub(crate) fn read_all(mut file: File) -> Result<Vec<u8>> {
    let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    check_text(size)?;
    let mut bytes = Vec::new();
    #[cfg(unix)]
    if size > 1 << 22 {
        use std::io::{Seek, SeekFrom};
        use std::os::unix::fs::FileExt;

        use rayon::prelude::*;

        const PART: usize = 1 << 21;
        bytes = vec![0; size];
        fitwright_kernel::prefer_huge_pages(&mut bytes);
        (bytes.par_chunks_mut(PART).enumerate())
            .try_for_each(|(at, part)| file.read_exact_at(part, (at * PART) as u64))?;
        file.seek(SeekFrom::Start(size as u64))?;
    }
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text of a whole file and its encoding. UTF-8 stays in the memory that it came in.
pub(super) fn decode_all(
    bytes: Vec<u8>,
    label: Option<&str>,
) -> Result<(String, &'static Encoding)> {
    let mut bytes = if bytes.starts_with(&GZIP) { inflate(&bytes)? } else { bytes };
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
    let (mut input, mut text) = (Input::decoding(&bytes[..], label)?, String::new());
    input.fill(&mut text, usize::MAX, 1)?;
    Ok((text, input.encoding()))
}

/// What a gzip file holds. One that grows more than tables do is measured before it is stored.
fn inflate(packed: &[u8]) -> Result<Vec<u8>> {
    const USUAL_GROWTH: usize = 20;
    const STEP: u64 = 1 << 26;
    let (mut gzip, mut bytes) = (MultiGzDecoder::new(packed), Vec::new());
    let usual = packed.len().saturating_mul(USUAL_GROWTH);
    if gzip.by_ref().take(usual as u64).read_to_end(&mut bytes)? == usual {
        let (mut trial, mut size) = (MultiGzDecoder::new(packed), 0_usize);
        while let more @ 1.. = io::copy(&mut trial.by_ref().take(STEP), &mut io::sink())? {
            size = size.saturating_add(more as usize);
            check_text(size)?;
        }
        bytes.reserve_exact(size - usual);
        gzip.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Refuses text that cannot be held along with as much again, for the table that is made of it.
fn check_text(size: usize) -> Result<()> {
    check_memory::<u8>("a buffer", &[2, size])
        .map_err(|error| error.within(format!("the text runs to at least {} MB", size / 1_000_000)))
}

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
        let mut magic = Vec::new();
        source.by_ref().take(2).read_to_end(&mut magic)?;
        let is_gzip = magic == GZIP;
        let source = Cursor::new(magic).chain(source);
        match is_gzip {
            true => Self::decoding(MultiGzDecoder::new(source), label),
            false => Self::decoding(source, label),
        }
    }

    fn decoding(bytes: impl Read + Send + 'a, label: Option<&str>) -> Result<Self> {
        let Some(encoding) = label.map_or(Some(UTF_8), |l| Encoding::for_label(l.as_bytes()))
        else {
            let label = label.unwrap_or_default();
            bail!(Setting, "`encoding` must be a label such as `utf-8` or `latin1`, not `{label}`");
        };
        Ok(Self {
            bytes: Box::new(bytes),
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
        if length < usize::MAX {
            check_text(length)?;
        }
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
