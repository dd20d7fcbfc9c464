//! The one error type of every fitwright crate.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The result of any fitwright call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs that want to react to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Sizes that do not agree, or no rows at all.
    Shape,
    /// A value that cannot be used, such as a missing target or a negative weight.
    Data,
    /// A column that is missing, repeated, or not of the kind expected.
    Column,
    /// A setting outside its range.
    Setting,
    /// A solver did not reach the optimum, or no optimum exists.
    Convergence,
    /// A metric or statistic has no value on these rows.
    Undefined,
    /// The estimator or model cannot do what was asked of it.
    Unsupported,
    /// The request needs more memory than can be had.
    TooLarge,
    /// The observer stopped the work.
    Cancelled,
    /// A file could not be read or written.
    Io,
    /// A file's content is damaged or not in the expected format.
    Format,
    /// An error from code outside fitwright.
    Other,
}

/// A [kind](ErrorKind) to match on, and a message that names the row, column or setting at fault.
///
/// Workers send it to each other, without any error that it wraps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    subject: Option<Box<Subject>>,
    #[serde(skip)]
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

/// What an error is about. It is boxed so that a `Result` stays small.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Subject {
    setting: Option<String>,
    column: Option<String>,
    row: Option<usize>,
}

impl Error {
    /// An error of the given kind. The [`bail!`](crate::bail) and [`ensure!`](crate::ensure)
    /// macros are shorter where the error is returned at once.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), subject: None, source: None }
    }

    /// Wraps an error of your own, which [`downcast_ref`](Self::downcast_ref) gives back.
    pub fn other(source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::wrap(ErrorKind::Other, source)
    }

    /// Wraps another library's error under the given kind.
    pub fn wrap(kind: ErrorKind, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { kind, message: source.to_string(), subject: None, source: Some(Arc::new(source)) }
    }

    /// Says where the error arose, as in `fold 2: ...`.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// Names the setting at fault, unless one is named already.
    #[must_use]
    pub fn about_setting(mut self, name: impl fmt::Display) -> Self {
        self.subject.get_or_insert_default().setting.get_or_insert_with(|| name.to_string());
        self
    }

    /// Names the column at fault, unless one is named already.
    #[must_use]
    pub fn about_column(mut self, name: impl fmt::Display) -> Self {
        self.subject.get_or_insert_default().column.get_or_insert_with(|| name.to_string());
        self
    }

    /// Gives the row at fault, which the message mentions as `row 12`.
    #[must_use]
    pub fn about_row(mut self, row: usize) -> Self {
        self.subject.get_or_insert_default().row = Some(row);
        self
    }

    /// For an error from some of the caller's rows: gives the row by its position among all of them.
    #[must_use]
    pub fn renumbered(self, position: impl FnOnce(usize) -> Option<usize>) -> Self {
        match self.row().and_then(position) {
            Some(row) => self.with_row_called(format_args!("row {row}")).about_row(row),
            None => self,
        }
    }

    /// Mentions the row at fault in other words, such as `line 52`.
    #[must_use]
    pub fn with_row_called(mut self, words: impl fmt::Display) -> Self {
        let Some(mention) = self.row().map(|row| format!("row {row}")) else { return self };
        let is_whole = |&start: &usize| {
            !self.message[start + mention.len()..].starts_with(|next: char| next.is_ascii_digit())
        };
        if let Some(start) =
            self.message.match_indices(&mention).map(|(start, _)| start).find(is_whole)
        {
            self.message.replace_range(start..start + mention.len(), &words.to_string());
        }
        self
    }

    /// The name of the setting at fault, if one is.
    pub fn setting(&self) -> Option<&str> {
        self.subject.as_ref()?.setting.as_deref()
    }

    /// The name of the column at fault, if one is.
    pub fn column(&self) -> Option<&str> {
        self.subject.as_ref()?.column.as_deref()
    }

    /// The position of the row at fault, if one is.
    pub fn row(&self) -> Option<usize> {
        self.subject.as_ref()?.row
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The wrapped error, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.source.as_deref()?.downcast_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `fn main() -> Result<()>` prints errors with `Debug`, so it reads as a sentence too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:?})", self.message, self.kind)
    }
}

impl std::error::Error for Error {
    // The wrapped error's own text is already in the message, so the chain goes on from its cause.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref()?.source()
    }
}

impl From<std::io::Error> for Error {
    fn from(source: std::io::Error) -> Self {
        Self::wrap(ErrorKind::Io, source)
    }
}

/// Returns an [`Error`] of the named [`ErrorKind`] with a formatted message.
///
/// The kind may say what is at fault: `Setting("alpha")`, `Column(name)`, or
/// `Data { column: name, row: row }` with either field or both.
#[macro_export]
macro_rules! bail {
    (Setting($name:expr), $($message:tt)+) => {
        return Err($crate::bail!(@new Setting, $($message)+).about_setting(&$name))
    };
    (Column($name:expr), $($message:tt)+) => {
        $crate::bail!(Column { column: $name }, $($message)+)
    };
    ($kind:ident $({ $($field:ident: $value:expr),+ })?, $($message:tt)+) => {{
        let error = $crate::bail!(@new $kind, $($message)+);
        $($(let error = $crate::bail!(@about error, $field, $value);)+)?
        return Err(error)
    }};
    (@about $error:ident, column, $name:expr) => {
        $error.about_column(&$name)
    };
    (@about $error:ident, row, $row:expr) => {
        $error.about_row($row)
    };
    (@new $kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`], written as for [`bail!`](crate::bail), unless the condition holds.
///
/// ```
/// # use fitwright_core::{Result, ensure};
/// fn check(alpha: f64) -> Result<()> {
///     ensure!(alpha >= 0.0, Setting("alpha"), "alpha must not be negative, but is {alpha}");
///     Ok(())
/// }
/// assert_eq!(check(f64::NAN).unwrap_err().setting(), Some("alpha"));
/// ```
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($($error)+);
        }
    }};
}
