//! What AMD's operations mean: the `llvm.amdgcn.*` intrinsics, ROCm's device libraries, and the kernel ABI.

pub mod abi;
mod arithmetic;
mod assembly;
pub mod buffers;
pub mod images;
mod lanes;
mod library;
mod memory;
mod synchronisation;

pub use assembly::lower_inline;
pub use memory::load_to_shared;
pub use synchronisation::{before_barrier, before_fence, drain_shared};

use super::Call;
use crate::flow::Builder;
use crate::intrinsics::Lowered;
use crate::intrinsics::intrinsic::{Family, pure};

const FAMILIES: &[Family] = &[
    Family {
        prefix: "llvm.amdgcn.",
        tables: &[
            abi::ROWS,
            synchronisation::ROWS,
            lanes::ROWS,
            buffers::ROWS,
            memory::ROWS,
            images::ROWS,
            arithmetic::ROWS,
        ],
    },
    Family { prefix: "__", tables: &[library::ROWS] },
];

pub fn lower(builder: &mut Builder, call: &Call<'_>) -> Lowered {
    // The model's floats are IEEE's, and would take a `bf16` for a half.
    let arithmetic = Family { prefix: "llvm.amdgcn.", tables: &[arithmetic::ROWS] };
    if call.name.ends_with("bf16") && arithmetic.knows(call.name) {
        return pure(builder, call);
    }
    FAMILIES.iter().find_map(|family| family.lower(builder, call))
}

pub fn supported() -> Vec<(String, String)> {
    FAMILIES.iter().flat_map(Family::supported).collect()
}

/// The lanes of a wave, for a processor such as `gfx90a` and a list of features such as `+wavefrontsize32`.
pub fn wave_size(processor: &str, features: &str) -> u32 {
    let has = |feature| features.split(',').any(|it| it == feature);
    let is_narrow = processor.starts_with("gfx1") && !has("+wavefrontsize64");
    if is_narrow || has("+wavefrontsize32") { 32 } else { 64 }
}

/// The major version of the kernel's processor: 9 for `gfx90a`, and 10 for `gfx1030` and `gfx10-3-generic`.
fn generation(b: &mut Builder) -> u32 {
    let processor = b.conventions().processor.as_str();
    if ["", "generic", "generic-hsa"].contains(&processor) {
        let guess = if b.interface().launch.warp_size == 32 { 11 } else { 9 };
        b.interface().take_for_granted(&format!("the processor, which is not named, is a gfx{guess}"));
        return guess;
    }
    // Only processors up to gfx8 have names such as `fiji`.
    let number = processor.strip_prefix("gfx").unwrap_or_default();
    number.get(..if number.starts_with('1') { 2 } else { 1 }).and_then(|major| major.parse().ok()).unwrap_or(8)
}
