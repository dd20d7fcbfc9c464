//! Building from a spec.

use std::sync::Arc;

use super::{Entry, Role};
use crate::metric::{AnyMetric, Metric};
use crate::spec::{Kind, PIPELINE, SettingValue, Value};
use crate::split::Splitter;
use crate::text::did_you_mean;
use crate::{
    AnyEstimator, AnyStep, Error, ErrorKind, Fit, Registry, Regression, Result, Spec, Step, Task,
};

/// A box that [`Registry::build`] can fill: an [`AnyEstimator`], an [`AnyStep`], an
/// [`AnyMetric`], or an `Arc` of a [`Splitter`] or of a [`Metric`].
pub trait Buildable: Sized + 'static {
    /// The part that its content plays.
    const ROLE: Role;
}

impl<T: Task> Buildable for AnyEstimator<T> {
    const ROLE: Role = Role::Estimator;
}

impl<T: Task> Buildable for AnyStep<T> {
    const ROLE: Role = Role::Step;
}

impl Buildable for Arc<dyn Splitter> {
    const ROLE: Role = Role::Splitter;
}

impl<T: Task> Buildable for AnyMetric<T> {
    const ROLE: Role = Role::Metric;
}

impl<I: 'static> Buildable for Arc<dyn Metric<Input = I>> {
    const ROLE: Role = Role::Metric;
}

impl Registry {
    /// Builds what a spec names, with its settings.
    ///
    /// Case, hyphens and underscores in names do not matter. A name may carry the value of its
    /// first setting, as `k-fold:10` and `f1_macro` do.
    ///
    /// # Errors
    /// For an unknown name or key, with a list of the known ones, and for a value of the wrong kind.
    pub fn build<B: Buildable>(&self, spec: &Spec) -> Result<B> {
        let name = spec.name();
        if let Some(build) = self.named::<B>(name).and_then(Entry::builder) {
            return build(spec, self);
        }
        for (position, _) in name.rmatch_indices([':', '_']) {
            if let Some(entry) = self.named::<B>(&name[..position])
                && let (Some(first), Some(build)) = (entry.settings().first(), entry.builder())
                && (B::ROLE == Role::Metric || name[position..].starts_with(':'))
            {
                return build(&spec.clone().with(first.name, &name[position + 1..]), self);
            }
        }
        Err(self.unknown::<B>(name))
    }

    /// The entry that builds a `B` under this name. Of several, it is the one added last.
    pub fn named<B: Buildable>(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.is_called(name) && entry.builds::<B>())
    }

    /// The spec with this `seed` on every estimator in it that takes one and has been given none.
    pub fn seeded(&self, spec: &Spec, seed: u64) -> Spec {
        let is_meant =
            |entry: &&Entry| entry.role() == Role::Estimator && entry.is_called(spec.name());
        let mut seeded = spec.clone();
        for setting in self.entries.iter().find(is_meant).map(Entry::settings).unwrap_or_default() {
            let seed_inside = |inner: &Value| match Spec::try_from(inner.clone()) {
                Ok(inner) => self.seeded(&inner, seed).into(),
                Err(_) => inner.clone(),
            };
            let value = match (spec.get(setting.name), &setting.kind) {
                (None, _) if setting.name == "seed" => seed.into(),
                (Some(inner), Kind::Estimator) => seed_inside(inner),
                (Some(all), Kind::List(kind)) if **kind == Kind::Estimator => {
                    Value::List(all.items().iter().map(seed_inside).collect())
                }
                _ => continue,
            };
            seeded = seeded.with(setting.name, value);
        }
        seeded
    }

    fn unknown<B: Buildable>(&self, name: &str) -> Error {
        let role = format!("{:?}", B::ROLE).to_lowercase();
        let suitable = self.entries.iter().filter(|entry| entry.builds::<B>());
        let names = suitable.flat_map(|entry| std::iter::once(entry.name()).chain(entry.alias()));
        let mut names: Vec<_> = names.filter(|name| *name != PIPELINE).collect();
        names.sort_unstable();
        names.dedup();
        let problem = match self.entries.iter().find(|entry| entry.is_called(name)) {
            Some(other) if other.role() == Role::Estimator && B::ROLE == Role::Estimator => {
                match other.builds::<AnyEstimator<Regression>>() {
                    true => format!("{name} predicts numbers, but the task is classification"),
                    false => format!("{name} predicts classes, but the task is regression"),
                }
            }
            Some(other) if other.role() == B::ROLE => {
                format!("the {role} `{name}` is not for this task")
            }
            _ => {
                format!("there is no {role} `{name}`{}", did_you_mean(name, names.iter().copied()))
            }
        };
        Error::new(ErrorKind::Setting, format!("{problem}; there are {}", names.join(", ")))
    }
}

/// Lets a box be the value of a setting, as its spec.
macro_rules! boxes {
    ($([$($generics:tt)*] $type:ty: $kind:ident, $spec:expr;)*) => {$(
        impl<$($generics)*> SettingValue for $type {
            fn kind() -> Kind {
                Kind::$kind
            }

            fn to_value(&self) -> Result<Value> {
                $spec(self).map(Value::from)
            }

            fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
                registry.build(&value.clone().try_into()?)
            }
        }
    )*};
}

boxes! {
    [T: Task] AnyEstimator<T>: Estimator, Fit::spec;
    [T: Task] AnyStep<T>: Step, Step::spec;
    [I: 'static] Arc<dyn Metric<Input = I>>: Metric, |metric: &Self| (**metric).spec();
}

/// A number stands for that many shuffled folds.
impl SettingValue for Arc<dyn Splitter> {
    fn kind() -> Kind {
        Kind::Splitter
    }

    fn to_value(&self) -> Result<Value> {
        self.spec().map(Value::from)
    }

    fn from_value(value: &Value, registry: &Registry) -> Result<Self> {
        registry.build(&match value.typed() {
            k @ Value::Integer(_) => Spec::new("k-fold").with("k", k),
            other => other.try_into()?,
        })
    }
}
