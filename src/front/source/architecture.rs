//! NVIDIA's architectures, and the macros by which code tells them apart.

use std::fmt::{self, Display};

/// Those that nvcc has had since CUDA 8, in order.
const KNOWN: &[u32] =
    &[20, 30, 32, 35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120, 121];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Architecture {
    number: u32,
    features: Features,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Features {
    /// Those that every later architecture has too.
    Portable,
    /// `sm_100f`
    Family,
    /// `sm_90a`
    Specific,
}

impl Architecture {
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.strip_prefix("sm_")?;
        let (digits, features) = match (name.strip_suffix('a'), name.strip_suffix('f')) {
            (Some(digits), _) => (digits, Features::Specific),
            (_, Some(digits)) => (digits, Features::Family),
            _ => (name, Features::Portable),
        };
        Some(Self { number: digits.parse().ok()?, features })
    }

    /// The value of `__CUDA_ARCH__`.
    pub fn code(self) -> u32 {
        self.number.saturating_mul(10)
    }

    /// What to tell a clang that is older than this architecture, best first.
    ///
    /// To clang it only decides which builtins exist. The code sees [`Self::macros`] whichever is taken.
    pub fn substitutes(self) -> Vec<String> {
        let earlier = KNOWN.iter().rev().skip_while(|&&number| number != self.number);
        let names = earlier.flat_map(|number| {
            let specific = (self.features != Features::Portable && *number >= 90).then(|| format!("sm_{number}a"));
            specific.into_iter().chain([format!("sm_{number}")])
        });
        names.filter(|name| *name != self.to_string()).collect()
    }

    /// Directives that give the macros the values that nvcc gives them.
    pub fn macros(self, substitute: Option<Self>) -> String {
        let feature = |it: Self| format!("__CUDA_ARCH_FEAT_SM{}_ALL", it.number);
        let mut macros = vec![("__CUDA_ARCH__".to_owned(), self.code())];
        if self.features != Features::Portable {
            macros.push(("__CUDA_ARCH_FAMILY_SPECIFIC__".to_owned(), self.code()));
        }
        if self.features == Features::Specific {
            macros.extend([("__CUDA_ARCH_SPECIFIC__".to_owned(), self.code()), (feature(self), 1)]);
        }
        let of_substitute = substitute.map(|it| format!("#undef {}\n", feature(it)));
        let own = macros.into_iter().map(|(name, value)| format!("#undef {name}\n#define {name} {value}\n"));
        of_substitute.into_iter().chain(own).collect()
    }
}

impl Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}{}", self.number, ["", "f", "a"][self.features as usize])
    }
}
