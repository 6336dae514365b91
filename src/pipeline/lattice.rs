//! Lattices of integer vectors, in Hermite normal form: the domain of linear congruences (Granger).

use num_integer::Integer;

#[derive(Default)]
pub struct Lattice {
    /// Each starts with more zeros than the one before.
    pub basis: Vec<Vec<i128>>,
}

/// A number has outgrown its type.
#[derive(Debug, PartialEq)]
pub struct TooLarge;

fn pivot(vector: &[i128]) -> Option<usize> {
    vector.iter().position(|entry| *entry != 0)
}

fn combine(times_a: i128, a: &[i128], times_b: i128, b: &[i128]) -> Result<Vec<i128>, TooLarge> {
    let entries = a.iter().zip(b).map(|(a, b)| a.checked_mul(times_a)?.checked_add(b.checked_mul(times_b)?));
    entries.collect::<Option<_>>().ok_or(TooLarge)
}

impl Lattice {
    /// Says whether it grew.
    pub fn insert(&mut self, mut vector: Vec<i128>) -> Result<bool, TooLarge> {
        let mut has_grown = false;
        while let Some(column) = pivot(&vector) {
            let row = self.basis.partition_point(|old| pivot(old) < Some(column));
            let Some(old) = self.basis.get_mut(row).filter(|old| pivot(old) == Some(column)) else {
                self.basis.insert(row, combine(vector[column].signum(), &vector, 0, &vector)?);
                has_grown = true;
                break;
            };
            let a = old[column];
            let b = vector[column];
            if b % a == 0 {
                vector = combine(1, &vector, -b / a, old)?;
            } else {
                let common = a.extended_gcd(&b);
                let rest = combine(a / common.gcd, &vector, -b / common.gcd, old)?;
                *old = combine(common.x, old, common.y, &vector)?;
                (vector, has_grown) = (rest, true);
            }
        }
        if has_grown {
            self.reduce()?;
        }
        Ok(has_grown)
    }

    /// Makes the entries above each pivot small, so that each number depends on few variables.
    fn reduce(&mut self) -> Result<(), TooLarge> {
        for lower in 1..self.basis.len() {
            let column = pivot(&self.basis[lower]).expect("no vector of a basis is 0");
            for upper in 0..lower {
                let times = self.basis[upper][column].div_euclid(self.basis[lower][column]);
                self.basis[upper] = combine(1, &self.basis[upper], -times, &self.basis[lower])?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holds_just_the_sums_of_what_was_put_in() {
        let mut lattice = Lattice::default();
        assert_eq!(lattice.insert(vec![6, 6, 0]), Ok(true));
        assert_eq!(lattice.insert(vec![-4, -4, 0]), Ok(true));
        assert_eq!(lattice.insert(vec![2, 2, 0]), Ok(false));
        assert_eq!(lattice.insert(vec![2, 6, 1]), Ok(true));
        assert_eq!(lattice.basis, [[2, 2, 0], [0, 4, 1]]);
        assert_eq!(lattice.insert(vec![0, 4, 0]), Ok(true));
    }
}
