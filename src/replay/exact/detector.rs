//! A race detector over shadow memory, by vector clocks.
//!
//! Claim: if it passes every access of a run, any two that conflict are ordered. An access is dropped from the shadow
//! only when a later one covers its bytes, is ordered after it, and conflicts with all that it does.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::replay::Region;

const WORD: i64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum AccessKind {
    Read,
    /// With a scope that covers every thread which can get at the place.
    Atomic,
    Write,
}

#[derive(Clone, Copy)]
pub struct DetectedAccess {
    pub actor: usize,
    pub time: u32,
    /// Names the operation on a tensor whose elements must not meet each other.
    pub tensor: Option<u64>,
    pub kind: AccessKind,
}

/// For each [`AccessKind`], the accesses to one word, each with a bit for each byte that it touched.
type WordShadow = [SmallVec<[(DetectedAccess, u8); 1]>; 3];

#[derive(Default)]
pub struct RaceDetector(FxHashMap<(Region, i64), WordShadow>);

impl RaceDetector {
    /// Takes in an access, and says whether all that conflict with it are in its past. `knows` tells of other actors.
    pub fn is_ordered(
        &mut self,
        region: Region,
        address: i64,
        bytes: u64,
        access: DetectedAccess,
        knows: impl Fn(usize, u32) -> bool,
    ) -> bool {
        let Some(end) = address.checked_add(bytes as i64) else { return false };
        let is_past = |old: &DetectedAccess| match old.actor == access.actor {
            true => old.tensor.is_none() || old.tensor != access.tensor,
            false => knows(old.actor, old.time),
        };
        (address.div_euclid(WORD)..=(end - 1).div_euclid(WORD)).all(|word| {
            let below = |limit: i64| (1_u8 << (limit - word * WORD).clamp(0, WORD)) - 1;
            let touched = below(end) & !below(address);
            let shadow = self.0.entry((region, word)).or_default();
            let conflicts = |kind: &usize| *kind != access.kind as usize || access.kind == AccessKind::Write;
            let mut conflicting = (0..shadow.len()).filter(conflicts).flat_map(|kind| &shadow[kind]);
            let is_ordered = conflicting.all(|(old, bytes)| bytes & touched == 0 || is_past(old));
            if access.kind == AccessKind::Write {
                shadow.iter_mut().for_each(|all| all.retain(|(_, bytes)| *bytes & !touched != 0));
            }
            let alike = &mut shadow[access.kind as usize];
            if alike.last().is_some_and(|(old, bytes)| old.actor == access.actor && *bytes == touched) {
                alike.pop();
            }
            alike.push((access, touched));
            is_ordered
        })
    }
}
