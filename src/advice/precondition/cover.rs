//! Weighted set cover: the cheapest few clauses that exclude every faulty launch.

use itertools::Itertools;

const MOST_CLAUSES: usize = 4;
const MOST_STEPS: u32 = 50_000;

/// `excluders` holds, for each launch, the clauses that exclude it. The answer includes no rejected set.
pub fn cheapest(excluders: &[Vec<usize>], costs: &[u32], rejected: &[Vec<usize>]) -> Option<Vec<usize>> {
    let mut search = CoverSearch { excluders, costs, rejected, best: None, steps: 0 };
    search.extend(&mut Vec::new(), 0);
    Some(search.best?.1)
}

struct CoverSearch<'a> {
    excluders: &'a [Vec<usize>],
    costs: &'a [u32],
    rejected: &'a [Vec<usize>],
    best: Option<(u32, Vec<usize>)>,
    steps: u32,
}

impl CoverSearch<'_> {
    fn extend(&mut self, chosen: &mut Vec<usize>, cost: u32) {
        self.steps += 1;
        if self.steps > MOST_STEPS
            || self.best.as_ref().is_some_and(|(best, _)| cost >= *best)
            || self.rejected.iter().any(|rejected| rejected.iter().all(|clause| chosen.contains(clause)))
        {
            return;
        }
        let open = self.excluders.iter().filter(|excluders| !excluders.iter().any(|clause| chosen.contains(clause)));
        match open.min_by_key(|excluders| excluders.len()) {
            None => self.best = Some((cost, chosen.iter().copied().sorted().collect())),
            Some(_) if chosen.len() == MOST_CLAUSES => {}
            Some(excluders) => {
                for &clause in excluders.iter().sorted_by_key(|clause| self.costs[**clause]) {
                    chosen.push(clause);
                    self.extend(chosen, cost + self.costs[clause]);
                    chosen.pop();
                }
            }
        }
    }
}
