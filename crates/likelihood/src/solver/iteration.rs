//! The main loop: propose a step, test for convergence, and move.

use fitwright_core::{Context, Progress, Result, ensure};

use super::line_search::{ROUNDING, jump_past_outliers, line_search};
use super::model::{QuadraticModel, Step};
use super::proximal::Proximal;
use super::quasi_newton::QuasiNewton;
use super::saga::Saga;
use super::schedule::MAX_HESSIAN_SIZE;
use super::stopping::{StoppingTest, Verdict};
use super::{Convergence, Options, Outcome, Solver, failure};
use crate::problem::{Divergence, Iterate, Penalty, Problem};

const DEFAULT_MAX_ITER: usize = 10_000;
/// The most epochs of SAGA. Where columns are collinear or classes nearly separable, no number of
/// first-order steps is enough.
const MAX_EPOCHS: usize = 1000;
/// The same without a penalty, where SAGA could be diverging too slowly to notice.
const MAX_UNPENALIZED_EPOCHS: usize = 100;
/// How many steps outliers may stall before Newton's method takes over, and before the fit fails.
const STALLED_STEPS_BEFORE_NEWTON: usize = 10;
const MAX_STALLED_STEPS: usize = 100;

enum Ending {
    Converged,
    Diverged(Divergence),
    NotConverged,
}

pub(super) struct Iteration<'a> {
    problem: &'a Problem<'a>,
    penalty: &'a Penalty,
    options: &'a Options,
    at: Iterate,
    iterations: usize,
    /// The latest estimate of the gap, as a share of the objective.
    gap: f64,
    model: Box<dyn QuadraticModel + 'a>,
    /// While there is one, SAGA moves the iterate and the model only tests it.
    saga: Option<Saga<'a>>,
    test: StoppingTest<'a>,
}

fn model_for<'a>(
    problem: &'a Problem<'a>,
    penalty: &'a Penalty,
    solver: Solver,
) -> Box<dyn QuadraticModel + 'a> {
    match penalty.l1 > 0.0 {
        true => Box::new(Proximal::new(problem, penalty, solver)),
        false => Box::new(QuasiNewton::new(problem, penalty, solver)),
    }
}

impl<'a> Iteration<'a> {
    /// Starts from `at`, which took so many `iterations` to reach.
    pub(super) fn new(
        problem: &'a Problem<'a>,
        penalty: &'a Penalty,
        options: &'a Options,
        at: Iterate,
        iterations: usize,
    ) -> Result<Self> {
        let uses_saga = options.solver == Solver::Saga;
        ensure!(
            !uses_saga || problem.distribution.has_classes(),
            Unsupported,
            "the solver saga is only for classes"
        );
        let saga = uses_saga.then(|| Saga::new(problem, penalty, &at, options.seed)).transpose()?;
        let model = model_for(problem, penalty, options.solver);
        let test = StoppingTest::new(problem, penalty, options.tol);
        Ok(Self { problem, penalty, options, at, iterations, gap: 1.0, model, saga, test })
    }

    pub(super) fn run(mut self, cx: &Context<'_>) -> Result<Outcome> {
        let (problem, penalty, options) = (self.problem, self.penalty, self.options);
        let ending = loop {
            let progress = Progress::new("iterations", self.iterations, options.max_iter);
            cx.report(progress.with_loss(self.at.objective(penalty) * problem.weight_unit))?;
            if penalty.is_none() && self.at.is_separated {
                return Err(failure::separable(None));
            }
            self.switch_method_if_slow();
            if let Some(ending) = self.advance()? {
                break ending;
            }
        };
        let (converged, divergence) = match ending {
            Ending::Converged => (true, None),
            Ending::Diverged(divergence) => (true, Some(divergence)),
            Ending::NotConverged if options.accept_unconverged => (false, None),
            Ending::NotConverged => {
                let is_stuck = !self.is_out_of_iterations();
                return Err(failure::not_converged(
                    problem,
                    options,
                    self.iterations,
                    is_stuck,
                    self.gap,
                ));
            }
        };
        let Self { mut at, gap, iterations, .. } = self;
        penalty.centre_classes(&mut at.coefficients, problem.outputs, true);
        let objective = at.objective(penalty) * problem.weight_unit;
        Ok(Outcome {
            at,
            convergence: Convergence { objective, gap, iterations, converged },
            divergence,
        })
    }

    fn is_out_of_iterations(&self) -> bool {
        self.iterations >= self.options.max_iter.unwrap_or(DEFAULT_MAX_ITER)
    }

    fn switch_method_if_slow(&mut self) {
        if self.test.stalled_steps == STALLED_STEPS_BEFORE_NEWTON
            && self.problem.n_coefficients() <= MAX_HESSIAN_SIZE
        {
            self.model = model_for(self.problem, self.penalty, Solver::Newton);
            self.saga = None;
            self.test.stalled_steps += 1;
        }
        let max_epochs = if self.penalty.is_none() { MAX_UNPENALIZED_EPOCHS } else { MAX_EPOCHS };
        if self.iterations == max_epochs {
            self.saga = None;
        }
    }

    /// Makes one iteration, or ends the fit.
    fn advance(&mut self) -> Result<Option<Ending>> {
        let (objective, is_last) = (self.at.objective(self.penalty), self.is_out_of_iterations());
        if let Some(saga) = &mut self.saga {
            self.model.reset(saga.epoch_cost());
            if !is_last && !saga.may_have_converged(&self.at, self.test.target(objective)) {
                saga.epoch(&mut self.at);
                self.iterations += 1;
                return Ok(None);
            }
        }
        let step = self.model.propose(&self.at, self.test.threshold(objective))?;
        self.gap = self.test.relative_gap(&step, objective);
        match self.test.judge(&self.at, &step)? {
            Verdict::Converged => {
                if step.exact && self.saga.is_none() && !is_last {
                    self.polish(&step)?;
                }
                return Ok(Some(Ending::Converged));
            }
            Verdict::Diverged(divergence) => return Ok(Some(Ending::Diverged(divergence))),
            Verdict::JumpPastOutliers(direction) => {
                if !is_last
                    && jump_past_outliers(self.problem, self.penalty, &mut self.at, &direction)?
                {
                    self.model.reset(0.0);
                    self.iterations += 1;
                    return Ok(None);
                }
            }
            Verdict::Continue => {}
        }
        self.test.record_failure(&step, objective);
        if is_last || self.test.stalled_steps == MAX_STALLED_STEPS {
            return Ok(Some(Ending::NotConverged));
        }
        self.iterations += 1;
        if let Some(saga) = &mut self.saga {
            saga.record_gap(&self.at, step.gap);
            saga.epoch(&mut self.at);
        } else if !self.take(&step)? {
            // Rounding allows no further progress, so the step's length no longer matters.
            let is_within_tol = self.test.is_within_tol(&self.at, &step)?;
            return Ok(Some(if is_within_tol { Ending::Converged } else { Ending::NotConverged }));
        }
        Ok(None)
    }

    /// Moves along a step, and says whether that changed anything.
    fn take(&mut self, step: &Step) -> Result<bool> {
        line_search(self.problem, self.penalty, &mut self.at, step, &mut *self.model)
    }

    /// Takes the Newton step that the test has paid for, which doubles the correct digits. An
    /// unpenalised fit is read for its coefficients, so it gets one more step with that Hessian.
    fn polish(&mut self, step: &Step) -> Result<()> {
        self.iterations += 1;
        if self.take(step)?
            && self.penalty.is_none()
            && self.gap > ROUNDING
            && !self.is_out_of_iterations()
        {
            let step = self.model.propose(&self.at, 0.0)?;
            self.take(&step)?;
            self.iterations += 1;
        }
        Ok(())
    }
}
