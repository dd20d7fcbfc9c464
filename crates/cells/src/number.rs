//! Numbers as programs write them, and as people do.

use crate::Style;

/// A decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Mark {
    /// The mark that this character is.
    pub fn of(letter: char) -> Option<Self> {
        [Self::Point, Self::Comma].into_iter().find(|mark| char::from(mark.byte()) == letter)
    }

    /// The character.
    #[inline]
    pub fn byte(self) -> u8 {
        b".,"[self as usize]
    }
}

/// A number as programs write it, correctly rounded. It is `None` for digits that may be a code
/// instead: those that begin with a zero, and more of them than an `f64` holds.
#[inline]
pub fn parse_plain(cell: &[u8], mark: Mark) -> Option<f64> {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    let is_whole = || digits.iter().all(u8::is_ascii_digit);
    match digits {
        [b'0', b'0'..=b'9', ..] => return None,
        [b'0'..=b'9', ..] if digits.len() > 15 && is_whole() => return None,
        [b'0'..=b'9' | b'.' | b',', ..] => {}
        _ => return None,
    }
    if mark == Mark::Point {
        return fast_float2::parse(cell).ok();
    }
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..cell.len())?;
    for (to, &from) in swapped.iter_mut().zip(cell) {
        *to = if from == b',' {
            b'.'
        } else if from == b'.' {
            b','
        } else {
            from
        };
    }
    fast_float2::parse(swapped).ok()
}

/// Whether the one mark in a plain number could as well group thousands, as in `1.234`.
#[inline]
pub fn could_group_thousands(cell: &[u8]) -> bool {
    match cell.strip_prefix(b"-").unwrap_or(cell) {
        [b'1'..=b'9', more @ .., b'.' | b',', a, b, c] => {
            more.len() < 3 && [a, b, c].into_iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}

/// The decimal mark of a cell that is a number under only one of them.
pub fn shown_mark(cell: &str) -> Option<Mark> {
    match Number::parse(cell, Style::default())?.values {
        [Some(_), None] => Some(Mark::Point),
        [None, Some(_)] => Some(Mark::Comma),
        _ => None,
    }
}

/// A number as people write it.
#[derive(Debug)]
pub(crate) struct Number {
    /// Its value under each [`Mark`] that can read it.
    pub(crate) values: [Option<f64>; 2],
    /// The sign or word before it, and the one after it.
    pub(crate) unit: String,
}

/// Whether a unit is `%`, a currency or nothing, which leave no doubt that a cell is an amount.
pub fn is_symbol_unit(unit: &str) -> bool {
    unit.chars().all(is_symbol) || CURRENCIES.contains(&unit)
}

const CURRENCIES: [&str; 26] = [
    "A$", "AUD", "BRL", "C$", "CAD", "CHF", "CNY", "DKK", "EUR", "GBP", "HK$", "INR", "JPY", "NOK",
    "NZ$", "PKR", "PLN", "R$", "Rp", "Rs", "S$", "SEK", "US$", "USD", "ZAR", "kr",
];

/// The word that a cell starts with and the rest of the cell, if the word may be a unit.
fn prefixed(cell: &str, any_prefix: bool) -> Option<(&str, &str)> {
    let (word, rest) = cell.split_at(cell.find(|c: char| !c.is_alphabetic() && c != '$')?);
    // `CAD1` may well be a code, so a word needs a space or a full stop to be taken unasked.
    let is_apart = word.ends_with('$') || rest.starts_with([' ', '.']);
    let rest = rest.strip_prefix('.').unwrap_or(rest).trim_start();
    (any_prefix || (is_apart && CURRENCIES.contains(&word))).then_some((word, rest))
}

/// The power of ten that a suffix stands for. Without a currency, `m` is metres or minutes.
fn magnitude(suffix: &str, has_currency: bool) -> Option<u8> {
    match suffix {
        "k" | "K" => Some(3),
        "M" | "mn" => Some(6),
        "m" if has_currency => Some(6),
        "B" | "bn" | "Bn" => Some(9),
        _ => None,
    }
}

fn is_symbol(letter: char) -> bool {
    matches!(letter, '$' | '£' | '¥' | '%' | '\u{20a0}'..='\u{20c0}')
}

impl Number {
    pub(crate) fn parse(cell: &str, style: Style) -> Option<Self> {
        if let Ok(value) = cell.parse::<f64>()
            && !cell.contains('.')
        {
            return (!value.is_nan())
                .then(|| Self { values: [Some(value); 2], unit: String::new() });
        }
        let (prefix, cell) = match cell.starts_with(char::is_alphabetic) {
            true => prefixed(cell, style.any_prefix)?,
            false => ("", cell),
        };
        let cell: String = cell.chars().map(to_ascii).collect();
        let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let negated = bracketed.or(cell.strip_suffix('-'));
        let signed = negated.unwrap_or(&cell);
        let (before, rest) = signed.split_at(signed.find(|c| matches!(c, '0'..='9' | '.' | ','))?);
        let end = rest.rfind(|c: char| c.is_ascii_digit())? + 1;
        let (body, after) = (&rest[..end], rest[end..].trim_start_matches('.').trim_start());
        let signs = before.matches(['-', '+']).count() + usize::from(negated.is_some());
        let is_unit = |c: char| c.is_alphabetic() || is_symbol(c) || "°/²³".contains(c);
        if signs > 1
            || !before.chars().all(|c| is_symbol(c) || "+- ".contains(c))
            || !after.chars().all(is_unit)
        {
            return None;
        }
        let sign = if negated.is_some() || before.contains('-') { -1.0 } else { 1.0 };
        let mut unit: String = [prefix].into_iter().chain(before.matches(is_symbol)).collect();
        let scaled = style.magnitudes.then(|| magnitude(after, !unit.is_empty())).flatten();
        let scaled = scaled.map(|power| format!("{body}e{power}"));
        unit += if scaled.is_some() { "" } else { after };
        let body = scaled.as_deref().unwrap_or(body);
        let values = [Mark::Point, Mark::Comma].map(|mark| Some(sign * grouped(body, mark)?));
        values.iter().any(Option::is_some).then_some(Self { values, unit })
    }
}

fn to_ascii(letter: char) -> char {
    match letter {
        '！'..='～' => char::from((letter as u32 - 0xfee0) as u8),
        '−' | '–' => '-',
        '’' => '\'',
        _ if letter.is_whitespace() => ' ',
        _ => letter,
    }
}

/// Unsigned digits with this decimal mark, and perhaps another mark between the thousands.
fn grouped(body: &str, mark: Mark) -> Option<f64> {
    let mark = char::from(mark.byte());
    let (whole, rest) = body.split_at(body.find([mark, 'e', 'E']).unwrap_or(body.len()));
    let mut digits = whole.to_owned();
    if let Some(between) = whole.chars().find(|letter| !letter.is_ascii_digit()) {
        let sizes: Vec<usize> = whole.split(between).map(str::len).collect();
        let [1..=3, middle @ .., 3] = &sizes[..] else { return None };
        // In India all groups but the last have two digits.
        let is_indian = between == ',' && middle.iter().all(|&size| size == 2);
        let is_regular = is_indian || middle.iter().all(|&size| size == 3);
        if !".,' ".contains(between) || whole.starts_with('0') || !is_regular {
            return None;
        }
        digits.retain(|letter| letter != between);
    }
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    (digits + &rest.replace(mark, ".")).parse().ok()
}
