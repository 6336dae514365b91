//! Lists a kernel's accesses, each with its address and its guard as the source would write them. Start at
//! [`list_accesses`].
//!
//! The formulas come from the model, which still has the source's shape and names. A summary's terms have neither, so it
//! only says which accesses can run, and in which buffers. Nothing here is used in a proof.

mod formula;
mod idioms;
mod ids;
mod operations;
mod parts;
mod reader;
mod uses;
mod writer;

use itertools::Itertools;

use self::formula::Formula;
use self::writer::FormulaWriter;
use crate::budget::checkpoint;
use crate::engine::Engine;
use crate::ir::{InputRegister, Location, SiteKind, Space};
use crate::question::Binder;
use crate::summary::{LoopPolicy, Precision};

#[derive(Clone, Debug)]
pub struct AccessListing {
    pub accesses: Vec<ListedAccess>,
    pub registers: Vec<InputRegister>,
    /// The IR was compiled from source behind the user's back, so its names tell them nothing.
    pub is_from_source: bool,
}

#[derive(Clone, Debug)]
pub struct ListedAccess {
    pub site: usize,
    pub kind: SiteKind,
    pub location: Location,
    pub buffer: Option<(String, Space)>,
    /// `out[i + 1]`
    pub address: String,
    /// In bytes.
    pub size: String,
    /// `true` if it always runs.
    pub guard: String,
    /// What the IR calls the result, or else what is stored.
    pub value: Option<String>,
    /// What the IR calls the pointer.
    pub pointer: Option<String>,
    /// Each id that feeds the address, with those reads of it that do.
    pub ids: Vec<(String, Vec<String>)>,
    /// What the names in the address and guard stand for: `i = 256*bid.x + tid.x`.
    pub legend: Vec<String>,
}

pub fn list_accesses(engine: &Engine, binder: &Binder, is_from_source: bool) -> AccessListing {
    let kernel = engine.kernel();
    let summary = engine.summary(Precision { loops: LoopPolicy::ROLLED, ..Precision::USUAL });
    let (read, parts) = reader::read(kernel, engine.launch());
    let feeds = ids::IdReads::of(kernel);
    let mut writer = FormulaWriter::new(&kernel.interface, &parts);
    let mut accesses = Vec::new();
    let events = summary.events.iter().filter_map(|event| Some((event.site, event.access()?.buffer)));
    for (site, buffer) in events.unique() {
        checkpoint();
        let Some(access) = read.get(&site) else { continue };
        let (pointer, chosen) = access.pointer.within(buffer);
        // Every access is written, so that a part has the same name whichever are selected.
        let entry = ListedAccess {
            site: site.index(),
            kind: kernel.site(site).kind,
            location: kernel.site(site).location.clone(),
            buffer: buffer.map(|id| kernel.interface.buffer(id)).map(|buffer| (buffer.name.clone(), buffer.space)),
            address: match &access.texel {
                Some(coordinates) => writer.texel(&pointer, coordinates),
                None => writer.address(&pointer, &access.size),
            },
            size: writer.formula(&access.size),
            guard: writer.formula(&Formula::all([access.guard.clone(), chosen])),
            value: access.value_name.clone(),
            pointer: access.pointer_name.clone(),
            ids: feeds.behind(&access.operands),
            legend: writer.take_legend(),
        };
        if binder.class.includes(entry.kind)
            && binder.selects_site(site)
            && binder.selects_buffer(buffer, &kernel.interface)
        {
            accesses.push(entry);
        }
    }
    AccessListing { accesses, registers: kernel.interface.registers.clone(), is_from_source }
}
