//! One question to one verdict: solve, replay, retry.

mod answer;
mod question;
mod setting;

pub use answer::*;
pub use question::*;
pub use setting::*;

use std::sync::Arc;

use crate::ir::BufferId;
use crate::model::Kernel;

/// The two properties that other proofs may lean on, as `queries/std.rad` defines them.
#[derive(Clone, Debug)]
pub struct Lemmas {
    pub race: Question,
    pub divergence: Question,
}

/// Why a setting allows no launch.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(pub String);

/// Answers questions about one kernel in one setting, and keeps what it has worked out.
pub struct Engine;

#[allow(unused_variables)]
impl Engine {
    pub fn new(kernel: Arc<Kernel>, setting: Setting, lemmas: Lemmas) -> Result<Self, SettingError> {
        Ok(Self)
    }

    /// The default assumptions that matter for this kernel, in words. The setting's own are not repeated.
    pub fn assumptions(&self) -> Vec<String> {
        Vec::new()
    }

    /// The accessed buffers whose size is not known.
    pub fn unsized_buffers(&self, limits: &Limits) -> Vec<BufferId> {
        Vec::new()
    }

    /// Stops at `most` witnesses.
    pub fn find(&self, question: &Question, most: usize, limits: &Limits) -> Answer {
        Answer::Unknown(Doubt { reason: "no engine".into(), location: None, help: None, candidate: None })
    }

    /// The greatest value of `objective` over the events that satisfy the question. Negate it for the least.
    pub fn maximise(&self, question: &Question, objective: &Expr, limits: &Limits) -> Extremum {
        Extremum::Empty
    }

    pub fn accesses(&self, limits: &Limits) -> Result<Vec<AccessFormula>, Doubt> {
        Ok(Vec::new())
    }

    /// Runs the blocks `bids` at one launch of the setting, and gives every event, each thread's in order.
    pub fn trace(&self, bids: &[[u32; 3]], limits: &Limits) -> Result<(Launch, Vec<Occurrence>), Doubt> {
        unimplemented!()
    }

    /// A size in bytes, over the parameters and the launch, that is proved to hold every access to the buffer.
    pub fn required_size(&self, buffer: BufferId, limits: &Limits) -> Result<Expr, Doubt> {
        unimplemented!()
    }

    /// A short condition, proved to leave none of the questions a witness, under which `fault`'s sites still run.
    pub fn safe_if(&self, questions: &[Question], fault: &Witness, limits: &Limits) -> Option<Expr> {
        None
    }

    /// The obligations behind an [`Answer::None`]: what each shows, and an SMT-LIB script that is `unsat`.
    pub fn obligations(&self, question: &Question, limits: &Limits) -> Vec<(String, String)> {
        Vec::new()
    }
}
