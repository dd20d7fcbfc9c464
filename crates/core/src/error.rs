//! The one error type of every fitwright crate.

use std::fmt;
use std::sync::Arc;

/// The result of any fitwright call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs that want to react to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of the given kind. The [`bail!`](crate::bail) and [`ensure!`](crate::ensure)
    /// macros are shorter where the error is returned at once.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), source: None }
    }

    /// Wraps an error of your own, which [`downcast_ref`](Self::downcast_ref) gives back.
    pub fn other(source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::wrap(ErrorKind::Other, source)
    }

    /// Wraps another library's error under the given kind.
    pub fn wrap(kind: ErrorKind, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { kind, message: source.to_string(), source: Some(Arc::new(source)) }
    }

    /// Says where the error arose, as in `fold 2: ...`.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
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
#[macro_export]
macro_rules! bail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format!($($message)+)))
    };
}

/// Returns an [`Error`] unless the condition holds.
///
/// ```
/// # use fitwright_core::{Result, ensure};
/// fn check(alpha: f64) -> Result<()> {
///     ensure!(alpha >= 0.0, Setting, "alpha must not be negative, but is {alpha}");
///     Ok(())
/// }
/// assert!(check(f64::NAN).is_err());
/// ```
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($kind, $($message)+);
        }
    }};
}
