//! One question to one verdict: solve, replay, retry.
//!
//! `launch` turns a setting into terms, and `digest` summarises the kernel under them. `obligations` finds the tuples
//! of events that algebra cannot rule out. `decide` proves each, or has `witness` replay it, and `lemmas` sees to it
//! that no proof leans on something unproved. `advice` builds on all that. Start at [`Engine::find`].

mod advice;
mod answer;
mod assumptions;
mod cases;

mod decide;

mod digest;

mod launch;
mod lemmas;

mod obligations;
mod question;

mod setting;

#[cfg(test)]
mod tests;
mod witness;

use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

pub use answer::*;
pub use assumptions::Coverage;
pub use lemmas::Lemmas;
pub use question::*;
use rustc_hash::FxHashMap;
pub use setting::*;

use self::decide::{Decision, Depth, Trust};
use self::digest::Digest;
use crate::ir::Location;
use crate::model::{Kernel, SiteKind};
pub use crate::solve::version as solver_version;
use crate::summary::{self, Options};
use crate::time::Limits;

/// Why a setting allows no launch.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SettingError(pub String);

/// Answers questions about one kernel in one setting, and keeps what it has worked out.
pub struct Engine {
    kernel: Arc<Kernel>,
    setting: Setting,
    lemmas: Arc<Lemmas>,
    launch: summary::Launch,
    sites: Arc<[(SiteKind, Location)]>,
    digests: Cache<Options, Arc<Digest>>,
    decisions: Cache<(Question, Trust, Depth), Arc<Decision>>,
}

impl Engine {
    pub fn new(kernel: Arc<Kernel>, setting: Setting, lemmas: Lemmas) -> Result<Self, SettingError> {
        let sites = kernel.sites().iter().map(|site| (site.kind, site.instruction.location.clone())).collect();
        let launch = launch::launch(&kernel, &setting)?;
        Ok(Self {
            kernel,
            setting,
            lemmas: Arc::new(lemmas),
            launch,
            sites,
            digests: Cache::default(),
            decisions: Cache::default(),
        })
    }

    /// For the launches of which the condition holds too. `None` if there are none.
    fn assuming(&self, condition: Expr) -> Option<Self> {
        let mut setting = self.setting.clone();
        setting.assumptions.push(condition);
        let launch = launch::narrowed(&self.kernel, &setting, &self.launch).ok()?;
        let (kernel, lemmas, sites) = (self.kernel.clone(), self.lemmas.clone(), self.sites.clone());
        Some(Self { kernel, setting, lemmas, launch, sites, digests: Cache::default(), decisions: Cache::default() })
    }

    /// Stops at `most` witnesses.
    pub fn find(&self, question: &Question, most: usize, limits: &Limits) -> Answer {
        match &*self.settle(question, Depth::Thorough, most, limits) {
            Decision::Found(sightings) => Answer::Found(
                sightings.iter().take(most.max(1)).map(|sighting| self.witness(sighting, question)).collect(),
            ),
            Decision::Proved(_) => Answer::None,
            Decision::Unknown(doubt) => Answer::Unknown(doubt.clone()),
        }
    }
}

/// Holds no lock while a value is worked out, since that may ask for other values.
struct Cache<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    fn get(&self, key: &K) -> Option<V> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    fn values(&self) -> Vec<V> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    fn keep(&self, key: K, value: V) -> V {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(key, value.clone());
        value
    }
}
