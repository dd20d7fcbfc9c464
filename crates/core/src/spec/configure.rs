//! Types that list their own settings.

use std::fmt;

use serde::Serialize;

use super::{Kind, SettingValue, Spec, Value, same_name};
use crate::text::did_you_mean;
use crate::{Error, Registry, Result, bail, ensure};

/// A type whose settings can be read and set by name. [`settings!`](crate::settings) implements it.
pub trait Configure: Sized {
    /// Its name in a [`Spec`]: the type's name in kebab-case, without `Regressor` or `Classifier`.
    const NAME: &'static str;
    /// The type's own name, which its Python class has too.
    const TYPE_NAME: &'static str;
    /// What it is, in a line.
    const ABOUT: &'static str;

    /// Its settings.
    fn settings() -> Vec<Setting<Self>>;

    /// The values that a grid search tries for each setting, when it is given no grid.
    fn default_grid() -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    /// Refuses settings that are wrong whatever the data, such as those of the other task.
    fn check_settings(&self) -> Result<()> {
        Ok(())
    }
}

/// A type that can be built from its [`Spec`]. One with a `Default` has it already.
///
/// A wrapper implements it to say what its constructor takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be built from a spec",
    note = "declare its settings with `settings!`, and implement `Default`, or for a wrapper `Construct`"
)]
pub trait Construct: Configure {
    /// What the constructor takes, besides the [settings](Configure::settings).
    fn arguments() -> Vec<SettingInfo>;

    /// Calls the constructor, with each [argument](Spec::argument) from `spec`.
    fn construct(spec: &Spec, registry: &Registry) -> Result<Self>;

    /// Constructs it and applies every setting of `spec`, whose name is not looked at.
    ///
    /// # Errors
    /// For a key that it lacks, with a list of those that it has.
    fn from_spec(spec: &Spec, registry: &Registry) -> Result<Self> {
        let (arguments, settings) = (Self::arguments(), Self::settings());
        let known: Vec<_> = arguments.iter().chain(settings.iter().map(Setting::info)).collect();
        check_keys(Self::NAME, spec, &known)?;
        let mut built = Self::construct(spec, registry)?;
        for (key, value) in spec.settings() {
            for setting in settings.iter().filter(|setting| setting.info.is_called(key)) {
                (setting.write)(&mut built, value, registry)
                    .map_err(|e| bad_value(key, value, e))?;
            }
        }
        built.check_settings()?;
        Ok(built)
    }
}

impl<C: Configure + Default> Construct for C {
    fn arguments() -> Vec<SettingInfo> {
        Vec::new()
    }

    fn construct(_: &Spec, _: &Registry) -> Result<Self> {
        Ok(Self::default())
    }
}

impl Spec {
    /// The spec of a value, with every setting that is set.
    pub fn of<C: Configure>(configured: &C) -> Result<Self> {
        C::settings().iter().try_fold(Self::new(C::NAME), |spec, setting| {
            Ok(match setting.read(configured)? {
                Value::None => spec,
                value => spec.with(setting.info().name, value),
            })
        })
    }

    /// Reads a setting as a `V`. One that is not given is an error, unless `V` is an `Option`.
    pub fn argument<V: SettingValue>(&self, key: &str, registry: &Registry) -> Result<V> {
        match self.get(key) {
            Some(value) => {
                V::from_value(value, registry).map_err(|error| bad_value(key, value, error))
            }
            None => V::from_value(&Value::None, registry)
                .or_else(|_| bail!(Setting(key), "{} needs the setting `{key}`", self.name)),
        }
    }
}

/// Says which setting an error is about. An error about a setting inside it keeps that one's name.
fn bad_value(key: &str, value: &Value, error: Error) -> Error {
    match error.setting() {
        Some(_) => error.within(key),
        None => error.within(format_args!("{key}={value}")).about_setting(key),
    }
}

/// The error of a `spec` method that its type does not override.
pub(crate) fn no_spec<S: ?Sized>() -> Result<Spec> {
    bail!(Unsupported, "`{}` has no spec", std::any::type_name::<S>())
}

/// The values 1, 3, 10, 30 and so on from one power of ten to another, for the grid of a penalty.
pub fn penalty_grid(lowest_power: i32, highest_power: i32) -> Value {
    let decades = (lowest_power..highest_power).flat_map(|e| [format!("1e{e}"), format!("3e{e}")]);
    let all = decades.chain([format!("1e{highest_power}")]);
    all.map(|text| Value::Text(text).typed()).collect::<Vec<_>>().into()
}

fn check_keys(owner: &str, spec: &Spec, known: &[&SettingInfo]) -> Result<()> {
    let mut seen = Vec::new();
    for (key, _) in spec.settings() {
        let Some(info) = known.iter().find(|info| info.is_called(key)) else {
            let mut names: Vec<_> = known.iter().flat_map(|info| info.names()).collect();
            names.sort_unstable();
            let hint = did_you_mean(key, names.iter().copied());
            let all = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            bail!(Setting(key), "{owner} has no setting `{key}`{hint}; it has {all}");
        };
        ensure!(!seen.contains(&info.name), Setting(key), "`{}` is set more than once", info.name);
        seen.push(info.name);
    }
    Ok(())
}

/// What is known of a setting without a value to read it from.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SettingInfo {
    /// Its key, which is the name of its builder method.
    pub name: &'static str,
    /// Another key that sets it.
    pub alias: Option<&'static str>,
    /// Its documentation.
    pub doc: &'static str,
    /// What it takes.
    pub kind: Kind,
}

impl SettingInfo {
    /// A setting of type `V`.
    pub fn new<V: SettingValue>(name: &'static str, doc: &'static str) -> Self {
        Self { name, alias: None, doc, kind: V::kind() }
    }

    /// The argument `estimator` of a wrapper.
    pub fn estimator() -> Self {
        Self::new::<Spec>("estimator", "The estimator to fit.")
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.alias)
    }

    pub(crate) fn is_called(&self, key: &str) -> bool {
        self.names().any(|name| same_name(name, key))
    }
}

/// One setting of a `C`, with the functions that read and write it.
pub struct Setting<C> {
    info: SettingInfo,
    read: fn(&C) -> Result<Value>,
    write: fn(&mut C, &Value, &Registry) -> Result<()>,
}

impl<C> Setting<C> {
    /// For [`settings!`](crate::settings). `_field` only tells the type of the setting.
    #[doc(hidden)]
    pub fn new<V: SettingValue>(
        names: &[&'static str],
        doc: &'static str,
        _field: fn(&C) -> &V,
        read: fn(&C) -> Result<Value>,
        write: fn(&mut C, &Value, &Registry) -> Result<()>,
    ) -> Self {
        let info =
            SettingInfo { alias: names.get(1).copied(), ..SettingInfo::new::<V>(names[0], doc) };
        Self { info, read, write }
    }

    /// Its name, documentation and kind.
    pub fn info(&self) -> &SettingInfo {
        &self.info
    }

    pub(super) fn read(&self, configured: &C) -> Result<Value> {
        (self.read)(configured).map_err(|e| e.within(self.info.name).about_setting(self.info.name))
    }
}

impl<C> fmt::Debug for Setting<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info.fmt(f)
    }
}

/// Writes a type's builder methods and its [`Configure`] from one list of settings.
///
/// Each line is `name: Argument => field;`. The method stores `name.into()` in the field, whose
/// type is a [`SettingValue`].
///
/// ```
/// use fitwright_core::{Spec, settings};
///
/// #[derive(Default)]
/// struct Smoother {
///     width: f64,
///     knots: Vec<f64>,
/// }
///
/// settings! {
///     impl Smoother as "smoother", "A kernel smoother" {
///         /// How far the kernel reaches.
///         width: f64 => width;
///         /// Where to evaluate it.
///         knots: impl IntoIterator<Item = f64> => knots = knots.into_iter().collect();
///     }
/// }
///
/// let spec = Spec::of(&Smoother::default().width(2.0).knots([0.5]))?;
/// assert_eq!(spec.to_string(), "smoother(width=2.0, knots=[0.5])");
/// # Ok::<(), fitwright_core::Error>(())
/// ```
///
/// | To | Write |
/// |---|---|
/// | Convert the argument some other way | `name: Argument => field = expression;` |
/// | Reach a field of a field | `name: Argument => solver.tol;` |
/// | Have a key whose method is written by hand | `name => field;` |
/// | Give a key a second name | `name or other: Argument => field;` |
/// | Declare a generic type | `impl[E] Wrapper<E> as ..` |
/// | Share settings among types | `fn group for A, B { .. }`, then `impl A as "a", "About", with [group] { .. }` |
/// | Give searches a default grid | `impl A as "a", "About", search [width: [1, 2, 4]] { .. }` |
/// | Refuse a spec as it is built | `impl A as "a", "About", check A::method { .. }` |
#[macro_export]
macro_rules! settings {
    (
        impl $([$($generics:tt)*])? $type:ident $(<$($parameter:ty),+>)? as $name:literal, $about:literal
        $(, with [$($group:ident),+])? $(, check $check:path)?
        $(, search [$($searched:ident: $values:expr),+])? { $($list:tt)* }
    ) => {
        impl<$($($generics)*)?> $type $(<$($parameter),+>)? {
            $crate::settings!(@methods $($list)*);
        }

        impl<$($($generics)*)?> $crate::spec::Configure for $type $(<$($parameter),+>)? {
            const NAME: &'static str = $name;
            const TYPE_NAME: &'static str = stringify!($type);
            const ABOUT: &'static str = $about;

            fn settings() -> Vec<$crate::spec::Setting<Self>> {
                [$crate::settings!(@table $($list)*) $($(, Self::$group())+)?].into_iter().flatten().collect()
            }

            $(fn default_grid() -> Vec<(&'static str, $crate::spec::Value)> {
                vec![$((stringify!($searched), $values.into())),+]
            })?

            $(fn check_settings(&self) -> $crate::Result<()> {
                $check(self)
            })?
        }
    };
    (fn $group:ident for $($([$($generics:tt)*])? $type:ident $(<$($parameter:ty),+>)?),+ { $($list:tt)* }) => {
        $crate::settings!(@each $group { $($list)* } $([$($($generics)*)?] $type $(<$($parameter),+>)?;)+);
    };
    (@each $group:ident $list:tt $([$($generics:tt)*] $type:ty;)+) => {
        $($crate::settings!(@group $group [$($generics)*] $type $list);)+
    };
    (@group $group:ident [$($generics:tt)*] $type:ty { $($list:tt)* }) => {
        impl<$($generics)*> $type {
            $crate::settings!(@methods $($list)*);

            pub(crate) fn $group() -> Vec<$crate::spec::Setting<Self>> {
                $crate::settings!(@table $($list)*)
            }
        }
    };
    (@methods $(
        $(#[doc = $doc:literal])* $key:ident $(or $alias:ident)? $(: $argument:ty)? => $($field:tt).+ $(= $stored:expr)?;
    )*) => {
        $($crate::settings!(@method [$($doc)*] $key [$($argument)?] [$($field).+] [$($stored)?]);)*
    };
    (@method $docs:tt $key:ident [] $field:tt []) => {};
    (@method $docs:tt $key:ident [$argument:ty] $field:tt []) => {
        $crate::settings!(@method $docs $key [$argument] $field [$key.into()]);
    };
    (@method [$($doc:literal)*] $key:ident [$argument:ty] [$($field:tt).+] [$stored:expr]) => {
        $(#[doc = $doc])*
        #[must_use]
        pub fn $key(mut self, $key: $argument) -> Self {
            self.$($field).+ = $stored;
            self
        }
    };
    (@table $(
        $(#[doc = $doc:literal])* $key:ident $(or $alias:ident)? $(: $argument:ty)? => $($field:tt).+ $(= $stored:expr)?;
    )*) => {
        Vec::<$crate::spec::Setting<Self>>::from([$($crate::spec::Setting::new(
            &[stringify!($key) $(, stringify!($alias))?],
            concat!($($doc, "\n"),*),
            |this: &Self| &this.$($field).+,
            |this| $crate::spec::SettingValue::to_value(&this.$($field).+),
            |this, value, registry| {
                this.$($field).+ = $crate::spec::SettingValue::from_value(value, registry)?;
                Ok(())
            },
        )),*])
    };
}
