//! What fitted trees and forests have in common.

/// Implements prediction and saving, for both tasks, on a type with a `signature`, an `ensemble`
/// and a `check` of whatever else it holds.
macro_rules! model {
    ($name:ident, $regressor_kind:literal, $classifier_kind:literal) => {
        const _: () = {
            use fitwright_core::view::View;
            use fitwright_core::{
                Classification, DecisionScores, Features, Label, Link, Part, Persist, Predict,
                PredictProba, Regression, Result, Schema, Task, most_likely,
            };

            impl<T: Task> $name<T> {
                /// The trees, with their nodes.
                pub fn ensemble(&self) -> &fitwright_core::trees::Ensemble {
                    &self.ensemble
                }

                /// Each column's share of the impurity that all splits removed. The shares sum
                /// to 1, unless nothing was gained.
                ///
                /// They are measured on the training rows, and so flatter columns with many
                /// distinct values.
                pub fn importances(&self) -> Vec<f64> {
                    self.ensemble.importances()
                }
            }

            impl Predict for $name<Regression> {
                type Task = Regression;
                $crate::tree::model::model!(@signature);

                fn compute(&self, x: &Features<'_>) -> Result<Vec<f64>> {
                    Ok(self.ensemble.predict(x)?.into_raw_vec_and_offset().0)
                }

                fn predict_one(&self, row: &[f64]) -> Result<f64> {
                    let mut out = [0.0];
                    self.ensemble.predict_row(&self.schema().align_row(row)?, &mut out)?;
                    Ok(out[0])
                }
            }

            impl<L: Label> Predict for $name<Classification<L>> {
                type Task = Classification<L>;
                $crate::tree::model::model!(@signature);

                fn compute(&self, x: &Features<'_>) -> Result<Vec<u32>> {
                    Ok(most_likely(&self.compute_proba(x)?))
                }

                fn compute_proba(&self, x: &Features<'_>) -> Result<ndarray::Array2<f64>> {
                    self.ensemble.predict(x)
                }

                fn predict_one(&self, row: &[f64]) -> Result<L> {
                    let row = self.schema().align_row(row)?;
                    let class = self.ensemble.with_outputs(&row, $crate::tree::model::likeliest)?;
                    self.task().decode_one(class as u32)
                }
            }

            impl<L: Label> DecisionScores for $name<Classification<L>> {}

            impl<L: Label> PredictProba for $name<Classification<L>> {}

            impl Persist for $name<Regression> {
                const KIND: &'static str = $regressor_kind;
                $crate::tree::model::model!(@validate);
            }

            impl<L: Label> Persist for $name<Classification<L>> {
                const KIND: &'static str = $classifier_kind;
                $crate::tree::model::model!(@validate);
            }
        };
    };
    (@signature) => {
        fn schema(&self) -> &Schema {
            &self.signature.schema
        }

        fn task(&self) -> &Self::Task {
            &self.signature.task
        }

        fn view(&self) -> View<'_> {
            View::Trees { ensemble: &self.ensemble, link: Link::Identity }
        }

        fn to_part(&self) -> Result<Part> {
            Part::streamed(self)
        }
    };
    (@validate) => {
        fn validate(&self) -> Result<()> {
            self.ensemble.validate(self.schema(), self.task().class_names().len().max(1))?;
            self.check()
        }
    };
}

pub(crate) use model;

/// The position of the largest share. The first wins a tie.
pub fn likeliest(shares: &[f64]) -> usize {
    (1..shares.len()).fold(0, |best, class| if shares[class] > shares[best] { class } else { best })
}
