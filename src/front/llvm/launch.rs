//! Which functions are kernels, and which launches they declare.

use rustc_hash::FxHashMap;

use super::module::{Module, Target};
use super::syntax::{Header, Metadata};
use crate::intrinsics::amdgpu;
use crate::ir::{Axis, DeclaredLaunch};
use crate::text::Fault;

const KERNEL_CONVENTIONS: &[&str] = &["ptx_kernel", "amdgpu_kernel", "spir_kernel", "cc71", "cc76", "cc91"];

/// What `!nvvm.annotations` says about each function and global.
#[derive(Default)]
pub struct Annotations(FxHashMap<String, FxHashMap<String, u32>>);

impl Annotations {
    pub fn of(module: &Module) -> Result<Self, Fault> {
        let mut annotations = Self::default();
        let mut nodes = module.listed("nvvm.annotations")?;
        // Test files sometimes have the annotations without their list.
        if module.outline.named_nodes.is_empty() {
            nodes.extend(module.nodes_with("!\"kernel\""));
        }
        for node in nodes {
            let Some(Metadata::Value(subject)) = node.item(0) else { continue };
            let Some(symbol) = subject.symbol() else { continue };
            let pairs = node.fields[1..].as_chunks().0.iter();
            let pairs = pairs.filter_map(|[key, value]| Some((key.1.text()?.to_owned(), value.1.integer()? as u32)));
            annotations.0.entry(symbol.to_owned()).or_default().extend(pairs);
        }
        Ok(annotations)
    }

    pub fn get(&self, symbol: &str, key: &str) -> Option<u32> {
        self.0.get(symbol)?.get(key).copied()
    }

    /// The values of a key that has a variant for each axis.
    fn sizes(&self, symbol: &str, key: &str) -> Option<[u32; 3]> {
        let sizes = Axis::ALL.map(|axis| self.get(symbol, &format!("{key}{}", axis.name())));
        sizes.iter().any(Option::is_some).then(|| sizes.map(|size| size.unwrap_or(1)))
    }
}

/// The symbols of the kernels that the module defines, in order.
pub fn kernels<'m>(module: &'m Module, annotations: &Annotations) -> Result<Vec<&'m str>, Fault> {
    let has_shaders =
        module.outline.groups.values().any(|group| module.text()[group.range.clone()].contains("\"hlsl.shader\""));
    let mut kernels = Vec::new();
    for (symbol, function) in module.outline.functions.iter().filter(|(_, function)| function.body.is_some()) {
        let before_name = module.text()[function.header.range.clone()].split('@').next().unwrap_or_default();
        if before_name.replace(" cc ", " cc").split_whitespace().any(|word| KERNEL_CONVENTIONS.contains(&word))
            || annotations.get(symbol, "kernel") == Some(1)
            || has_shaders && module.header(symbol)?.and_then(|it| it.attributes.get("hlsl.shader")) == Some("compute")
        {
            kernels.push(symbol.as_str());
        }
    }
    Ok(kernels)
}

pub fn declared(module: &Module, annotations: &Annotations, header: &Header) -> Result<DeclaredLaunch, Fault> {
    let attribute = |name: &str| sizes(header.attributes.get(name)?.split(',').map(|size| size.trim().parse().ok()));
    let nvvm = |name: &str, key: &str| attribute(name).or_else(|| annotations.sizes(&header.name, key));
    let attached = |name: &str| -> Result<_, Fault> {
        let node = header.attributes.attachment(name).map(|it| module.checked_node(it)).transpose()?.flatten();
        Ok(node.and_then(|node| sizes(node.items().map(|size| u32::try_from(size.integer()?).ok()))))
    };
    let is_real = |sizes: &[u32; 3]| !sizes.contains(&0);
    let flat = attribute("amdgpu-flat-work-group-size");
    let limit = nvvm("nvvm.maxntid", "maxntid").or(attached("max_work_group_size")?).filter(is_real);
    let block = attached("reqd_work_group_size")?.or_else(|| nvvm("nvvm.reqntid", "reqntid"));
    // AMDGPU writes 0 for no clusters, and 1024 for clusters whose size the launch chooses.
    let amd_cluster = attribute("amdgpu-cluster-dims").filter(|&sizes| sizes != [1; 3] && sizes != [1024; 3]);
    let default = DeclaredLaunch::default();
    let warp_size = if module.target == Target::Amdgpu {
        let text = |name| header.attributes.get(name).unwrap_or_default();
        amdgpu::wave_size(text("target-cpu"), text("target-features"))
    } else {
        attached("intel_reqd_sub_group_size")?.filter(is_real).map_or(default.warp_size, |sizes| sizes[0])
    };
    Ok(DeclaredLaunch {
        block: block.or_else(|| attribute("hlsl.numthreads")).filter(is_real),
        cluster: nvvm("nvvm.cluster_dim", "cluster_dim_").or(amd_cluster).filter(is_real),
        min_threads: flat.map(|[least, ..]| least).filter(|&least| least > 1),
        max_threads: flat.map(|[_, most, _]| most).or(limit.map(|it| it.into_iter().fold(1, u32::saturating_mul))),
        warp_size,
        nvidia: module.target == Target::Nvptx,
        ..default
    })
}

/// One to three numbers. Those left out are 1.
fn sizes(numbers: impl Iterator<Item = Option<u32>>) -> Option<[u32; 3]> {
    let numbers: Vec<u32> = numbers.collect::<Option<_>>()?;
    (1..=3).contains(&numbers.len()).then(|| std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(1)))
}

/// The version of AMDGPU's code object format, which decides the layout of the implicit arguments.
pub fn code_object_version(module: &Module) -> Result<u64, Fault> {
    let flags = module.listed("llvm.module.flags")?;
    let is_version = |key: &Metadata| key.text().is_some_and(|key| key.ends_with("_code_object_version"));
    let flag = flags.iter().find(|flag| flag.item(1).is_some_and(is_version)).and_then(|it| it.item(2)?.integer());
    // Releases of clang whose default was version 4 leave the flag out. Later ones always write it.
    let is_clang = |name: &Metadata| name.text().is_some_and(|name| name.contains("clang"));
    let is_from_clang = module.listed("llvm.ident")?.iter().any(|ident| ident.items().any(is_clang));
    Ok(flag.map_or(if is_from_clang { 4 } else { 5 }, |flag| flag / 100))
}
