//! One thing that a registry can build.

use std::any::Any;

use serde::Serialize;

use super::Buildable;
use crate::spec::{Construct, Setting, SettingInfo, Value, same_name};
use crate::{Registry, Result, Spec};

pub(super) type Build<B> = fn(&Spec, &Registry) -> Result<B>;

/// The part that something plays.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It is fitted to a model.
    Estimator,
    /// It is fitted to a transform.
    Step,
    /// It makes folds.
    Splitter,
    /// It measures predictions.
    Metric,
}

/// An estimator, step, splitter or metric that a [`Registry`] can build.
#[derive(Debug)]
pub struct Entry {
    name: &'static str,
    pub(super) alias: Option<&'static str>,
    type_name: &'static str,
    about: &'static str,
    role: Role,
    arguments: fn() -> Vec<SettingInfo>,
    settings: fn() -> Vec<SettingInfo>,
    default_grid: fn() -> Vec<(&'static str, Value)>,
    /// A `Build<B>` for each box `B` that it can fill.
    builders: Vec<Box<dyn Any + Send + Sync>>,
}

impl Entry {
    pub(crate) fn new<C: Construct, B: Buildable>(build: Build<B>) -> Self {
        Self {
            name: C::NAME,
            alias: None,
            type_name: C::TYPE_NAME,
            about: C::ABOUT,
            role: B::ROLE,
            arguments: C::arguments,
            settings: || C::settings().iter().map(Setting::info).cloned().collect(),
            default_grid: C::default_grid,
            builders: vec![Box::new(build)],
        }
    }

    pub(super) fn or_as<B: Buildable>(mut self, build: Build<B>) -> Self {
        self.builders.push(Box::new(build));
        self
    }

    pub(super) fn builder<B: Buildable>(&self) -> Option<Build<B>> {
        self.builders.iter().find_map(|build| build.downcast_ref()).copied()
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        same_name(self.name, name) || self.alias.is_some_and(|alias| same_name(alias, name))
    }

    /// Whether it builds a `B`, such as an `AnyEstimator<Regression>`.
    pub fn builds<B: Buildable>(&self) -> bool {
        self.builder::<B>().is_some()
    }

    /// Its name in a spec.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its second name, if it has one.
    pub fn alias(&self) -> Option<&'static str> {
        self.alias
    }

    /// The name of its Rust type.
    pub fn type_name(&self) -> &'static str {
        self.type_name
    }

    /// What it is, in a line.
    pub fn about(&self) -> &'static str {
        self.about
    }

    /// The part that it plays.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The values that a grid search tries for each setting, when it is given no grid.
    pub fn default_grid(&self) -> Vec<(&'static str, Value)> {
        (self.default_grid)()
    }

    /// What its constructor takes, such as the estimator inside a wrapper.
    pub fn arguments(&self) -> Vec<SettingInfo> {
        (self.arguments)()
    }

    /// Its [arguments](Self::arguments), and then its other settings.
    pub fn settings(&self) -> Vec<SettingInfo> {
        [self.arguments(), (self.settings)()].concat()
    }
}
