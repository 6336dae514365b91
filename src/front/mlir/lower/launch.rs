//! What the attributes of a kernel and of its modules say about the launch.

use crate::flow::Conventions;
use crate::front::mlir::kernels::Site;
use crate::front::mlir::syntax::{Attribute, Operation};
use crate::intrinsics::amdgpu;
use crate::ir::DeclaredLaunch;

const BLOCK: &[&str] =
    &["known_block_size", "gpu.known_block_size", "nvvm.reqntid", "rocdl.reqd_work_group_size", "reqd_work_group_size"];
const GRID: &[&str] = &["known_grid_size", "gpu.known_grid_size"];
const CLUSTER: &[&str] = &["known_cluster_size", "gpu.known_cluster_size", "nvvm.cluster_dim"];

pub fn declared(site: &Site<'_>) -> DeclaredLaunch {
    let kernel = site.kernel();
    if kernel.is("tt.func") {
        return DeclaredLaunch { block: Some([1; 3]), programs: true, ..DeclaredLaunch::default() };
    }
    let mode = |name: &str| {
        let is_mode = |it: &&Operation| it.is("spirv.ExecutionMode") && it.word("fn") == kernel.symbol();
        let mut modes = kernel.is("spirv.func").then(|| site.neighbours().filter(is_mode))?;
        modes.find(|it| it.word("execution_mode") == Some(name))?.attribute("values")
    };
    let abi =
        |name| ["spirv.entry_point_abi", "translation_info"].iter().find_map(|it| kernel.attribute(it)?.field(name));
    let flat: Vec<u32> = kernel
        .word("rocdl.flat_work_group_size")
        .map_or_else(Vec::new, |range| range.split(',').filter_map(|limit| limit.trim().parse().ok()).collect());
    let most = sizes(kernel.any_attribute(&["nvvm.maxntid", "rocdl.max_flat_work_group_size"]));
    let subgroup = mode("SubgroupSize").or(abi("subgroup_size")).or(kernel.attribute("intel_reqd_sub_group_size"));
    DeclaredLaunch {
        block: sizes(mode("LocalSize").or(kernel.any_attribute(BLOCK)).or(abi("workgroup_size"))),
        grid: sizes(kernel.any_attribute(GRID)),
        cluster: sizes(kernel.any_attribute(CLUSTER)),
        min_threads: flat.first().copied().filter(|&least| least > 1),
        max_threads: flat.get(1).copied().or(most.map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul))),
        warp_size: sizes(subgroup)
            .map(|[size, ..]| size)
            .filter(|&size| size <= 128)
            .unwrap_or_else(|| warp_size(site)),
        programs: false,
        nvidia: site.is_for_nvidia(),
    }
}

/// One to three positive numbers. Those left out are 1.
fn sizes(attribute: Option<&Attribute>) -> Option<[u32; 3]> {
    let numbers = attribute?.integers()?.into_iter().map(|size| i32::try_from(size).ok()?.try_into().ok());
    let numbers: Vec<u32> = numbers.collect::<Option<_>>()?;
    let is_real = (1..=3).contains(&numbers.len()) && !numbers.contains(&0);
    is_real.then(|| std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(1)))
}

pub fn conventions(site: &Site<'_>) -> Conventions {
    let is_opencl =
        site.path.iter().any(|module| module.attribute("memory_model").is_some_and(|it| it.mentions("OpenCL")));
    Conventions {
        processor: site.amd_setting("target_cpu", "chip").to_owned(),
        is_shader: site.kernel().is("spirv.func") && !is_opencl,
        ..Conventions::default()
    }
}

fn warp_size(site: &Site<'_>) -> u32 {
    if site.is_for_amd() {
        amdgpu::wave_size(site.amd_setting("target_cpu", "chip"), site.amd_setting("target_features", "features"))
    } else {
        DeclaredLaunch::default().warp_size
    }
}

impl<'a> Site<'a> {
    fn amd_target(&self) -> Option<&'a Attribute> {
        let attributes = self.path.iter().flat_map(|operation| &operation.attributes);
        attributes.flat_map(|(_, attribute)| attribute.items()).find(|it| it.record_name() == Some("rocdl.target"))
    }

    /// From an attribute of the kernel, or else from a field of its module's target.
    fn amd_setting(&self, own: &str, of_target: &str) -> &str {
        let attribute = self.kernel().attribute(own).or_else(|| self.amd_target()?.field(of_target));
        attribute.and_then(Attribute::word).unwrap_or_default()
    }

    pub fn is_for_amd(&self) -> bool {
        self.amd_target().is_some()
            || self.kernel().has_any(&["rocdl.kernel", "amdgpu_kernelcc"])
            || uses_dialect(self.kernel(), &["rocdl", "amdgpu"])
    }

    fn is_for_nvidia(&self) -> bool {
        self.kernel().has_any(&["nvvm.kernel"]) || uses_dialect(self.kernel(), &["nvvm", "nvgpu"])
    }
}

fn uses_dialect(operation: &Operation, dialects: &[&str]) -> bool {
    dialects.contains(&operation.dialect()) || operation.children().any(|child| uses_dialect(child, dialects))
}
